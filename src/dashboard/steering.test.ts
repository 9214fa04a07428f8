import { expect, test } from 'vitest'
import { until } from '../../test/world.ts'
import { hang, httpError, toolCall } from '../testing/index.ts'
import { dashboardWorld, fanOut, useBrowser } from './dashboard.cases.ts'

const open = useBrowser()

test('a run that is paused at its budget is resumed with a higher one, and its failures are retried', async () => {
  const usage = { inputTokens: 900, outputTokens: 100 }
  const w = await dashboardWorld(({ prompt }) => (prompt === 'File 3.' ? httpError(400) : { text: 'Done.', usage }))
  await (await w.baton.workflow(fanOut(4), { id: 'r', budgetTokens: 2000, concurrency: 1 })).result
  const page = await open(w, '/runs/r')
  const budget = page.getByLabel('New budget in tokens')
  expect(await budget.inputValue()).toBe('4k')
  await budget.fill('plenty')
  await page.button('Resume').click()
  await page.shows('Expected a positive amount')
  await budget.fill('9k')
  await budget.press('Enter')
  await page.shows('Done, 1 failed')

  w.model.script = () => 'Mended.'
  await page.button('Retry failed').click()
  await page.shows('Mended.')
  expect(await w.baton.wait('r')).toMatchObject({
    status: 'completed',
    agents: { failed: 0 },
    budget: { tokens: 9000 },
  })
  expect(w.model.requests).toHaveLength(5)
})

test('a person sees a whole command before they approve or deny it, and then steers the agent', async () => {
  const escalate = (name) => toolCall('bash', { command: `touch ${name} # \u001b[2K`, escalate: 'it must' })
  const w = await dashboardWorld(
    ({ step, latest }) =>
      [escalate('no'), escalate('yes')][step] ?? (latest.includes('Stop there') ? 'Stopped.' : hang()),
  )
  const run = await w.baton.run('Go.', { id: 'r', approvals: 'wait' })
  const page = await open(w, '/runs/r')
  await page.shows('touch no # \\u001b[2K')
  await until(async () => (await page.title()) === '(1) r · Baton')
  await page.button('Deny').click()
  await page.shows('touch yes')
  await page.button('Approve').click()
  await until(() => w.model.requests.length === 3)
  expect([w.read('no'), w.read('yes')]).toEqual([undefined, ''])

  await page.getByRole('treeitem').click()
  await page.getByRole('textbox').fill('Stop there.')
  await page.keyboard.press('Enter')
  await page.shows('Stop there.', '.transcript')
  await page.button('Interrupt').click()
  await page.shows('Stopped.')
  expect((await run.result).result).toBe('Stopped.')
})

test('a workflow’s questions are answered, and an answer that does not fit is kept for correction', async () => {
  const w = await dashboardWorld()
  const script = `return [await ask('Ship?', { schema: { type: 'boolean' } }), await ask('How many?', { schema: { type: 'integer' } })]`
  const run = await w.baton.workflow({ script }, { id: 'r', attended: true })
  const page = await open(w, '/runs/r')
  await page.button('No').click()
  const answer = page.getByLabel('Your answer')
  await answer.fill('three')
  await page.button('Answer').click()
  await page.shows('does not fit')
  expect(await answer.inputValue()).toBe('three')
  await answer.fill('3')
  await page.button('Answer').click()
  expect((await run.result).result).toEqual([false, 3])
})

test('a back-off shows with its cause; a task is cancelled only once that is confirmed, and the run is paused', async () => {
  const w = await dashboardWorld(() => httpError(429, { headers: { 'retry-after': '600' } }))
  const run = await w.baton.workflow(fanOut(2), { id: 'r' })
  const page = await open(w, '/runs/r')
  await page.shows('2 tasks held up')
  await page.shows('Waiting for compat/scripted')
  await page.getByRole('treeitem', { name: 'File 1.' }).click()
  await page.button('Cancel task').click()
  await page.button('Keep it').click()
  expect((await run.status()).tasks[2].status).toBe('waiting')
  await page.button('Cancel task').click()
  await page.getByRole('dialog').getByRole('button', { name: 'Cancel task' }).click()
  await page.shows('A person cancelled it.')
  await page.button('Pause').click()
  await run.result
  expect((await run.status()).tasks.map(({ status }) => status)).toEqual(['paused', 'paused', 'cancelled'])
})

test('worktrees are reviewed and applied, and one that conflicts is named', async () => {
  const w = await dashboardWorld(({ step, prompt }) =>
    step ? 'Done.' : toolCall('write', { path: 'README.md', content: `${prompt}\n` }),
  )
  await (await w.baton.workflow(fanOut(2, `{ isolation: 'worktree' }`), { id: 'r' })).result
  const page = await open(w, '/runs/r')
  await page.getByRole('link', { name: 'Review and apply' }).click()
  await page.shows('# Sample', '.patch')
  await page.button('Apply all').click()
  await page.shows('1 task not applied')
  expect(await page.locator('.callout').innerText()).toMatch(/File 1\.[\s\S]*README\.md/)
  expect(w.read('README.md')).toBe('File 0.\n')
  await page.getByRole('treeitem', { name: 'File 0.' }).click()
  await page.getByRole('link', { name: 'Changes' }).click()
  await page.shows('Applied to the workspace')
})
