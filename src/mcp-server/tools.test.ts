import { expect, test } from 'vitest'
import { until, world } from '../../test/world.ts'
import { CHECK, goalWorld } from '../goals/roles.cases.ts'
import { hang, httpError, toolCall } from '../testing/index.ts'
import { connect } from './client.cases.ts'

test.each(['legacy', 'auto'])('an agent is started and waited for, by a client that negotiates as %s', async (mode) => {
  const w = await world(({ prompt }) => `Heard: ${prompt}`)
  const { client, call, wait } = await connect(w, ['--budget-tokens', '90k'], mode)
  const { tools } = await client.listTools()
  expect(tools.map(({ name }) => name).join(' ')).toBe(
    'start_agent start_workflow start_goal status list send answer resume cancel diff',
  )
  expect(tools[1].description).toContain('pipeline(items')
  expect(tools[3].inputSchema.required).toEqual(['run'])

  const { run, notes } = await call('start_agent', { prompt: 'Héllo' })
  expect(notes[0]).toContain('90k tokens')
  expect(await wait(run)).toMatchObject({
    ...{ run, status: 'completed', reason: null, result: 'Heard: Héllo', usage: w.model.usage },
    ...{ agents: { total: 1, completed: 1, failed: 0 }, tasks: [{ id: run, parent: null, kind: 'agent' }] },
  })
})

test('a run outlives its client, and the next client steers it', async () => {
  let release
  const held = new Promise((resolve) => (release = resolve))
  const w = await world(({ step, latest }) => (step ? `Then: ${latest}` : held))
  const first = await connect(w)
  const { run } = await first.call('start_agent', { prompt: 'Go.' })
  await until(() => w.model.inFlight)
  await first.client.close()
  release('First.')

  const { call, wait } = await connect(w)
  expect((await wait(run)).result).toBe('First.')
  expect((await call('list')).runs).toMatchObject([{ run, status: 'completed' }])
  expect(await call('send', { task: run, text: 'More.' })).toMatchObject({ status: 'paused' })
  await call('resume', { run })
  expect((await wait(run)).result).toBe('Then: More.')
})

test('a wait sends progress, returns before its limit with the run still at work, and can be given up', async () => {
  const w = await world(hang)
  w.config({ limits: { mcpWaitMs: 100 } })
  const { call } = await connect(w)
  const { run } = await call('start_agent', { prompt: 'Go.' })
  await until(() => w.model.inFlight)
  const heard = []
  const onprogress = (progress) => heard.push(progress)
  expect(await call('status', { run, wait: 3600 }, { onprogress })).toMatchObject({ status: 'running' })
  expect(heard[0]).toMatchObject({ progress: 1, message: expect.stringContaining('0 of 1 agent done') })

  w.config({})
  const patient = await connect(w)
  const controller = new AbortController()
  const options = { signal: controller.signal, onprogress: () => controller.abort() }
  await expect(patient.call('status', { run, wait: true }, options)).rejects.toThrow()
  await patient.call('cancel', { task: run })
  expect((await patient.wait(run)).status).toBe('cancelled')
})

test('a saved workflow takes args, asks, and goes on with the answer', async () => {
  const script = "return [args.n, await ask('How many?', { schema: { type: 'integer' } })]"
  const w = await world(undefined, { '.baton/workflows/count.js': script })
  const { call, finish, refusal, wait } = await connect(w)
  const { run, tasks } = await finish('start_workflow', { name: 'count', script: null, args: '{"n":1}' })
  expect(tasks[0].question).toEqual({ kind: 'question', text: 'How many?', schema: { type: 'integer' } })
  expect(await wait(run)).toMatchObject({ status: 'paused', reason: { code: 'needs-input' } })
  expect(await refusal('answer', { task: run, value: 'many' })).toContain('does not fit')
  expect((await call('answer', { task: run, value: 2 })).next).toBe('Call resume.')
  await call('resume', { run })
  expect((await wait(run)).result).toEqual([1, 2])
})

test('a retry runs only the agents that failed', async () => {
  const w = await world(({ prompt }) => (prompt === 'b' ? httpError(400) : prompt))
  const { call, finish, wait } = await connect(w)
  const first = await finish('start_workflow', { script: "return parallel(['a', 'b'].map((p) => () => agent(p)))" })
  expect(first).toMatchObject({ result: ['a', null], next: expect.stringContaining('retry_failed') })
  w.model.script = ({ prompt }) => `${prompt} again`
  await call('resume', { run: first.run, retry_failed: true })
  expect((await wait(first.run)).result).toEqual(['a', 'b again'])
})

test('a goal is held to its checks', async () => {
  const w = await goalWorld()
  const { finish } = await connect(w, ['--sandbox', 'full-access'])
  const { run, result, tasks } = await finish('start_goal', { objective: 'Make it add.', checks: [CHECK] })
  expect([result.verified, tasks[0].goal.phase]).toEqual([true, 'complete'])
  expect((await w.fact(run)).evidence.checks).toEqual([{ command: CHECK, exitCode: 0 }])
})

test('a run whose process died is carried on', async () => {
  const w = await world(hang)
  const owner = w.spawn(['run', 'Go.', '--id', 'mcp-lost'])
  await until(() => w.model.inFlight)
  await owner.kill()
  w.model.script = () => 'Done.'
  const { call, wait } = await connect(w)
  expect(await wait('mcp-lost')).toMatchObject({ status: 'interrupted', next: 'Call resume.' })
  await call('resume', { run: 'mcp-lost' })
  expect((await wait('mcp-lost')).result).toBe('Done.')
})

test('a diff is read a page at a time', async () => {
  const w = await world(({ step }) => (step ? 'ok' : toolCall('write', { path: 'new.txt', content: 'x\n'.repeat(99) })))
  w.config({ limits: { mcpPageChars: 300 } })
  const { finish, text } = await connect(w)
  const { run, tasks } = await finish('start_workflow', { script: "await agent('Go.', { isolation: 'worktree' })" })
  expect(tasks[1].worktree.files).toBe(1)
  const [, first] = /^(.*)\n\[\d+ more characters: call again with offset 300\.\]$/s.exec(
    await text('diff', { task: run }),
  )
  expect(first + (await text('diff', { task: run, offset: 300 }))).toBe((await w.baton.diff(run)).patch)
  expect(await text('diff', { task: run, stat: true })).not.toContain('+x')
})

test('bad input is refused with its cause, and starts nothing', async () => {
  const w = await world()
  const { refusal } = await connect(w)
  expect(await refusal('start_workflow', { script: 'return (' })).toMatch(/1:\d|line 1/)
  expect(await refusal('start_workflow', {})).toContain('either')
  expect(await refusal('start_workflow', { name: 'nope' })).toContain('review')
  expect(await refusal('start_agent', { prompt: ' ' })).toContain('empty')
  expect(await refusal('start_goal', { objective: 'x', checks: 'true' })).toContain('checks')
  expect(await refusal('status', { run: 'nope' })).toContain('no run')
  expect(await w.baton.list()).toEqual([])
})

test('a bad flag is refused at the start, and the server exits when its input ends', async () => {
  const w = await world()
  expect(await w.cli('mcp', '--sandbox', 'wide')).toMatchObject({
    code: 2,
    out: '',
    err: expect.stringContaining('--sandbox'),
  })
  expect(await w.cli('mcp')).toMatchObject({ code: 0, out: '', err: '' })
})
