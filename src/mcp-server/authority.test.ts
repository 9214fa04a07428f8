import fs from 'node:fs'
import { expect, test } from 'vitest'
import { until, world } from '../../test/world.ts'
import { hang, toolCall } from '../testing/index.ts'
import { connect } from './client.cases.ts'

test('the server’s flags hold for a run, and a caller can neither pass its own nor lift a spent budget', async () => {
  const w = await world(() => toolCall('write', { path: 'made', content: 'x' }))
  const { finish, refusal } = await connect(w, ['--sandbox', 'read-only', '--budget-tokens', '1'])
  expect(await refusal('start_agent', { prompt: 'Go.', sandbox: 'full-access' })).toContain('sandbox')
  const { run, reason } = await finish('start_agent', { prompt: 'Go.' })
  expect([reason.code, w.read('made')]).toEqual(['budget', undefined])
  expect(await refusal('resume', { run, budgetTokens: '1m' })).toContain('budgetTokens')
  expect(await refusal('resume', { run })).toMatch(/Only a person.*--budget-tokens/)
  expect(w.model.requests).toHaveLength(1)
})

test('a caller cannot multiply the budget by starting more runs', async () => {
  let release
  const held = new Promise((resolve) => (release = resolve))
  const w = await world(() => held)
  w.config({ limits: { mcpLiveRuns: 2 } })
  const { client, refusal, wait } = await connect(w, ['--budget-tokens', '1000'])
  const start = () => client.callTool({ name: 'start_agent', arguments: { prompt: 'Go.' } })
  const answers = await Promise.all([start(), start(), start()])
  expect(answers.filter(({ isError }) => isError)).toMatchObject([
    { content: [{ text: expect.stringContaining('No more runs can work at once') }] },
  ])

  release({ text: 'Done.', usage: { inputTokens: 600, outputTokens: 0 } })
  const runs = await w.baton.list()
  for (const { run } of runs) expect((await wait(run)).status).toBe('completed')
  expect(await refusal('start_agent', { prompt: 'Go.' })).toContain('budget of 1000 tokens')
  await w.baton.send(runs[0].run, 'More.')
  expect(await refusal('resume', { run: runs[0].run })).toContain('budget of 1000 tokens')
})

test('a request for approval ends a wait, and only a person can grant it', async () => {
  const w = await world(({ step }) =>
    step ? 'done' : toolCall('bash', { command: 'echo x > made', escalate: 'Why.' }),
  )
  const { call, finish, refusal, wait } = await connect(w, ['--sandbox', 'read-only', '--approvals', 'wait'])
  const { run, next } = await finish('start_agent', { prompt: 'Go.' })
  expect(next).toContain(`baton approve ${run}`)
  expect(await refusal('answer', { task: run, value: true })).toContain('no open question')
  expect([(await call('resume', { run })).status, w.read('made')]).toEqual(['waiting', undefined])
  const waiting = wait(run)
  await w.baton.approve(run)
  expect([(await waiting).status, w.read('made')]).toEqual(['completed', 'x\n'])
})

test('what a person paused or cancelled stays so', async () => {
  const w = await world(hang)
  const { call, refusal, wait } = await connect(w)
  const { run } = await call('start_agent', { prompt: 'Go.' })
  await until(() => w.model.inFlight)
  await w.baton.pause(run)
  await wait(run)
  await call('send', { task: run, text: 'Go on.' })
  expect(await refusal('resume', { run })).toContain('A person paused it')
  await w.baton.cancel(run)
  expect(await refusal('send', { task: run, text: 'Go on.' })).toContain('only a person')
  expect(await refusal('resume', { run })).toContain('only a person')
})

test('a person’s run is only read, another workspace’s is not seen, and one with a wider ceiling is not steered', async () => {
  const w = await world()
  const elsewhere = `${w.repo} 2`
  fs.mkdirSync(elsewhere)
  await w.run('Go.', { id: 'theirs' })
  await w.run('Go.', { id: 'mcp-far', cwd: elsewhere })
  await w.run('Go.', { id: 'mcp-wide', sandbox: 'full-access', budgetUsd: 'none' })
  const { call, refusal } = await connect(w)

  expect((await call('list')).runs.map(({ run }) => run).sort()).toEqual(['mcp-wide', 'theirs'])
  expect((await call('status', { run: 'theirs' })).result).toBe('ok')
  expect(await refusal('status', { run: 'mcp-far' })).toContain('another workspace')
  expect(await refusal('diff', { task: 'mcp-far' })).toContain('another workspace')
  expect(await refusal('cancel', { task: 'theirs' })).toContain('A person started')
  for (const [id, why] of Object.entries({ theirs: 'A person started', 'mcp-wide': '(sandbox, budgetUsd)' })) {
    expect(await refusal('send', { task: id, text: 'x' })).toContain(why)
    expect(await refusal('answer', { task: id, value: 'x' })).toContain(why)
    expect(await refusal('resume', { run: id })).toContain(why)
  }
})

test('a script’s path is held to the run’s permissions', async () => {
  const w = await world()
  w.write(`${w.env.HOME}/.ssh/flow.js`, 'return 1')
  const { refusal } = await connect(w)
  expect(await refusal('start_workflow', { name: `${w.env.HOME}/.ssh/flow.js` })).toContain('the sandbox hides it')
})
