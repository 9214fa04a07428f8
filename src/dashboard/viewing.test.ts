import { expect, test } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { until } from '../../test/world.ts'
import { gate, goalWorld } from '../goals/roles.cases.ts'
import { hang, httpError, toolCall } from '../testing/index.ts'
import { dashboardWorld, fanOut, useBrowser, withDashboard } from './dashboard.cases.ts'

const open = useBrowser()

test('a large run shows its failures and cost at once, draws few rows, and is walked by keyboard', async () => {
  const usage = { inputTokens: 1000, outputTokens: 1000 }
  const w = await dashboardWorld(({ prompt }) =>
    prompt === 'File 150.' ? httpError(400, { message: 'Too odd' }) : { text: `Mended ${prompt}`, usage },
  )
  w.config({ models: { 'compat/scripted': { price: { input: 5, output: 5 }, contextWindow: 100_000 } } })
  await (await w.baton.workflow(fanOut(200), { id: 'big' })).result
  const page = await open(w, '/')
  await page.shows('Done, 1 failed')
  for (const key of ['j', 'Enter']) await page.keyboard.press(key)

  await page.shows('Too odd', '.attention')
  expect(await page.locator('.figures').innerText()).toMatch(/199 of 200[\s\S]*\$1\.99 of \$50/)
  await page.locator('.spend .line[d*=V]').waitFor()
  expect(await page.getByRole('treeitem').count()).toBeLessThan(50)
  await page.locator('.bars .is-failed').waitFor()

  for (const key of ['j', 'End', 'k', 'Enter']) await page.keyboard.press(key)
  await page.shows('Mended File 198.')
  expect(page.url()).toBe(`${w.ui.url.origin}/tasks/big.199`)
  await page.reload()
  await page.shows('Mended File 198.')
  await page.shows('File 198.', '[aria-selected=true]')

  for (const key of ['Escape', '/']) await page.keyboard.press(key)
  await page.keyboard.type('odd')
  await until(async () => (await page.getByRole('treeitem').count()) === 3)
  expect(page.url()).toBe(`${w.ui.url.origin}/runs/big?q=odd`)
})

test('markup and control sequences in labels, replies, output and diffs stay text', async () => {
  const markup = '<img src=/seen onerror=alert(1)><b>bold</b>'
  const steps = [
    toolCall('write', { path: 'page.html', content: `${markup}\u202e\n` }),
    toolCall('read', { path: 'page.html' }),
    `**Done** \u001b[31m${markup}\n\n![a](/seen) [b](javascript:alert(1))`,
  ]
  const w = await dashboardWorld(({ step }) => steps[step])
  await (await w.baton.workflow(fanOut(1, JSON.stringify({ label: markup, isolation: 'worktree' })), { id: 'r' }))
    .result
  const page = await open(w, '/tasks/r.1')
  const elements = () => page.locator('main img, main a:not([href^="/"]), main b:text-is("bold")').count()
  await page.shows(markup, '.task h2')
  await page.locator('.call summary', { hasText: 'read' }).click()
  await page.shows(markup, '.call')
  expect(await page.locator('.prose').innerText()).toBe(`Done ${markup}\n\n![a](/seen) b (javascript:alert(1))`)
  expect(await elements()).toBe(0)
  await page.getByRole('link', { name: 'Changes' }).click()
  await page.shows(`${markup}\\u202e`, '.patch')
  expect(await elements()).toBe(0)
})

test('the page catches up after the server restarts, and after a new token once any tab has it', async () => {
  const held = gate()
  const w = await dashboardWorld(() => held.after('Written meanwhile.'))
  const run = await w.baton.run('Go.', { id: 'r' })
  const page = await open(w, '/tasks/r')
  await page.shows('thinking', '.transcript')
  await page.getByRole('textbox').fill('A draft')
  await w.ui.stop()
  await page.shows('No answer from baton ui')
  held.open()
  await run.result
  await w.ui.start()
  await page.shows('Written meanwhile.')

  await w.ui.stop()
  await w.ui.start({ newToken: true })
  await page.shows('does not have the token')
  await (await page.context().newPage()).goto(w.ui.url.href)
  await page.shows('Written meanwhile.')
  expect(await page.getByRole('textbox').inputValue()).toBe('A draft')
  expect(await page.evaluate(() => Object.values(localStorage))).toEqual([w.ui.token])
})

test('an empty store, an unknown run and an unknown task each say so', async () => {
  const w = await dashboardWorld()
  const page = await open(w, '/')
  await page.shows('No runs yet')
  await page.goto(`${w.ui.url.origin}/runs/missing`)
  await page.shows('Cannot show missing')
  await w.run('Go.', { id: 'r' })
  await page.goto(`${w.ui.url.origin}/tasks/r.7`)
  await page.shows('r has no task r.7')
})

sandboxTest('a goal shows its criteria, checklist, checks and verdicts, in the dark at a phone’s width', async () => {
  const w = await withDashboard(await goalWorld())
  await w.goal({ plan: true })
  const page = await open(w, '/runs/g', { viewport: { width: 360, height: 700 }, colorScheme: 'dark' })
  const overflowing = () =>
    page
      .locator('html, .run, .scroll')
      .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).length)
  const background = () => page.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor)
  for (const text of [
    'Verified',
    '2 + 3 gives 5',
    'Fix it',
    'sh test/sum.sh',
    'Verifier: pass',
    'The closing message.',
  ])
    await page.shows(text)
  expect(await overflowing()).toBe(0)
  await page.getByRole('link', { name: 'Tasks' }).click()
  await page.getByRole('treeitem', { name: 'worker' }).click()
  await page.shows('Goal round 1')
  expect(await overflowing()).toBe(0)

  expect(await background()).toBe('rgb(18, 19, 22)')
  await page.button('Switch the theme').click()
  await page.reload()
  expect(await background()).toBe('rgb(255, 255, 255)')
})

test('a long transcript opens at its end, and gives its earlier entries on request', async () => {
  const w = await dashboardWorld()
  await (await w.baton.workflow({ script: `for (let n = 0; n < 300; n++) log('Line ' + n + '.')` }, { id: 'r' })).result
  const page = await open(w, '/tasks/r')
  await page.shows('Line 299.')
  expect(await page.getByText('Line 0.').count()).toBe(0)
  expect((await page.getByText('Line 299.').boundingBox()).y).toBeLessThan(page.viewportSize().height)
  await page.getByRole('button', { name: 'Show earlier' }).click()
  await page.shows('Line 0.')
})

sandboxTest('a job shows its output while it runs', async () => {
  const command = 'echo $((6 * 7))nd; until [ -e go ]; do sleep 0.05; done; echo $((7 * 7))th; sleep 600'
  const w = await dashboardWorld(({ step }) => (step ? hang() : toolCall('bash', { command, background: true })))
  await w.baton.run('Go.', { id: 'r', sandbox: 'full-access' })
  await until(() => w.model.requests.length === 2)
  const page = await open(w, '/tasks/r.1')
  await page.shows('42nd')
  w.write('go', '')
  await page.shows('49th')
})

test('a reply that would be slow to parse is shown as it was written', async () => {
  const w = await dashboardWorld(() => `**Bold** ${'*a]'.repeat(6000)}`)
  await w.run('Go.', { id: 'r' })
  await (await open(w, '/tasks/r')).shows('**Bold**', '.transcript')
})
