import fs from 'node:fs'
import { expect, test } from 'vitest'
import { crashSweep } from '../../test/crash.ts'
import { occurrences, range, until, world } from '../../test/world.ts'
import { defineTool, z } from '../index.ts'
import { emptyReply, hang, httpError, toolCall } from '../testing/index.ts'

const inOrder =
  (...replies) =>
  (q) =>
    replies[q.step] ?? q.latest
const READ = toolCall('read', { path: 'README.md' })
const MODELS = ['compat/scripted', 'anthropic/scripted', 'openai/scripted', 'google/scripted']

test.each(MODELS)('an agent reads, edits and answers over %s, and the ledger is the provider’s', async (model) => {
  const edit = toolCall('edit', { path: 'README.md', old_text: 'Sample', new_text: 'Edited', all: null })
  const w = await world(inOrder({ reasoning: 'Look first.', calls: [READ] }, [edit, READ]))
  const { status, result, usage } = await w.run('Go.', { model })
  expect([status, result, w.model.refusals]).toEqual(['completed', expect.stringContaining('# Edited'), []])
  expect(usage).toMatchObject(w.model.usage)
})

test('a crash at any commit repeats no reply and no change', async () => {
  const script = (q) => {
    if (q.latest.includes('outcome is unknown')) return toolCall('write', { path: 'out', content: 'written' })
    if (!q.step) return [READ, READ, toolCall('write', { path: 'out', content: 'written' })]
    return q.latest.includes('Call submit_result again')
      ? toolCall('submit_result', { value: 2 })
      : toolCall('submit_result', { value: 'two' })
  }
  const start = (baton, options) => baton.run('Go.', { ...options, schema: { type: 'integer' } })
  expect(await crashSweep({ script, start, observe: (w) => w.read('out') })).toMatchObject({
    result: 2,
    observed: 'written',
  })
})

test('after kill -9 a command that was running is not run again, and the model is told so', async () => {
  const w = await world(inOrder(toolCall('bash', { command: 'echo ran >> log; sleep 60' })))
  const cli = w.spawn(['run', 'Go.', '--id', 'r', '--sandbox', 'full-access'])
  await until(() => w.read('log'))
  await cli.kill()
  expect((await w.baton.status('r')).status).toBe('interrupted')
  expect((await w.resume('r')).result).toMatch(/outcome is unknown/)
  expect([w.read('log'), w.model.requests.length]).toEqual(['ran\n', 2])
})

test('a tool that writes runs only once its intent is in the store', async () => {
  const w = await world(inOrder(toolCall('look')))
  const run = async () => (await w.events('r')).at(-1).type
  const look = defineTool({ name: 'look', description: 'Gives the last stored event.', input: z.object({}), run })
  await w.baton.list()
  expect((await (await w.open({ tools: [look] }).run('Go.', { id: 'r' })).result).result).toBe('agent.calling')
})

test.each(MODELS)('%s, saying nothing after a result, is told so once, and then given up on', async (model) => {
  const w = await world((q) => (q.step ? (q.latest.includes('was empty') ? 'done' : emptyReply()) : READ))
  expect([(await w.run('Go.', { model })).result, w.model.requests.length]).toEqual(['done', 5])
  w.model.script = emptyReply
  expect([(await w.run('Go.', { model })).reason.code, w.model.requests.length]).toEqual(['empty-reply', 11])
  expect(w.model.refusals).toEqual([])
})

test('calls that only read run side by side, others alone, and results keep the model’s order', async () => {
  const running = new Set()
  const together = []
  const tool = (name, effect) =>
    defineTool({
      ...{ name, effect, description: name, input: z.object({ id: z.string(), until: z.string().optional() }) },
      async run(input) {
        running.add(input.id)
        together.push([...running].join(''))
        if (input.until) await until(() => together.includes(input.until) && running.size === 1)
        else await new Promise(setImmediate)
        running.delete(input.id)
        return input.id
      },
    })
  const calls = [
    toolCall('look', { id: 'a', until: 'ab' }),
    toolCall('look', { id: 'b' }),
    toolCall('act', { id: 'c' }),
    toolCall('act', { id: 'd' }),
  ]
  const w = await world(inOrder(calls))
  const baton = w.open({ tools: [tool('look', 'read'), tool('act')] })
  await (await baton.run('Go.', { id: 'r' })).result
  expect(together).toEqual(['a', 'ab', 'c', 'd'])
  expect((await w.events('r')).filter(({ type }) => type === 'agent.result').map(({ text }) => text)).toEqual([
    'a',
    'b',
    'c',
    'd',
  ])
})

test.each(MODELS)(
  'an unknown tool and bad arguments get errors, and the next request is valid over %s',
  async (model) => {
    const w = await world(inOrder([toolCall('fly'), toolCall('read', { file: 1 }), READ]))
    const { result } = await w.run('Go.', { model })
    expect(result).toMatch(/Unknown tool .*fly.*Choose from: read.*Invalid arguments.*path.*# Sample/s)
  },
)

test('a root agent that runs out of steps pauses, and resume gives it more', async () => {
  const w = await world(inOrder(READ, READ, READ, 'done'))
  expect((await w.run('Go.', { id: 'r', maxSteps: 2 })).reason.code).toBe('round-limit')
  expect(w.model.requests).toHaveLength(2)
  expect((await w.resume('r')).result).toBe('done')
})

test('a reply that ran out of output tokens is not an answer', async () => {
  const w = await world(inOrder({ text: 'Half', finish: 'length' }))
  expect(await w.run('Go.', { id: 'r' })).toMatchObject({
    status: 'paused',
    result: null,
    reason: { code: 'round-limit' },
  })
  expect((await w.resume('r')).result).toMatch(/cut off/)
})

test('a request that the provider refuses fails the agent, which keeps what it said', async () => {
  const w = await world(inOrder({ text: 'So far so good.', calls: [READ] }, httpError(400)))
  expect(await w.run('Go.')).toMatchObject({
    status: 'failed',
    result: 'So far so good.',
    reason: { code: 'model-error' },
  })
})

test('a command that outlasts its timeout is stopped, and says so', async () => {
  const w = await world(inOrder(toolCall('bash', { command: 'sleep 60', timeout_ms: 50 })))
  expect((await w.run('Go.', { sandbox: 'full-access' })).result).toMatch(/Stopped after 0.05 s/)
})

test('a large result enters the history as a preview, and the rest can be read', async () => {
  const text = range(20_000, (n) => `line ${n}`).join('\n')
  const w = await world((q) => {
    if (q.step === 1)
      return toolCall('read', { path: q.latest.match(/\/[^\s\]]+output[^\s\]]+\w/)[0], offset: 10_001, limit: 1 })
    return q.step ? q.latest : toolCall('dump')
  })
  const baton = w.open({
    tools: [defineTool({ name: 'dump', description: 'Dumps.', input: z.object({}), run: () => text })],
  })
  expect((await (await baton.run('Go.')).result).result).toContain('line 10000')
  expect(w.model.requests[1].latest.length).toBeLessThan(31_000)
})

test('a message joins the next step, or waits for the next turn, and is heard once', async () => {
  let release
  const w = await world((q) => (q.step ? `answer ${q.step}` : new Promise((resolve) => (release = resolve))))
  const handle = await w.baton.run('Go.')
  await until(() => release)
  await w.baton.send(handle.id, '<later>', { nextTurn: true })
  await handle.send('<now>')
  release(READ)
  expect((await handle.result).result).toBe('answer 2')
  const heard = w.model.requests.map(({ transcript }) => [
    occurrences(transcript, '<now>'),
    occurrences(transcript, '<later>'),
  ])
  expect(heard).toEqual([
    [0, 0],
    [1, 0],
    [1, 1],
  ])
})

test('an interrupted turn leaves a valid history for the next message', async () => {
  const w = await world(inOrder([toolCall('bash', { command: 'touch began; sleep 60' }), READ]))
  const handle = await w.baton.run('Go.', { id: 'r', sandbox: 'full-access', model: 'anthropic/scripted' })
  await until(() => w.read('began') === '')
  await handle.interrupt()
  expect((await handle.result).reason.code).toBe('interrupted')
  await w.baton.send('r', 'Carry on.')
  expect(w.model.requests).toHaveLength(1)
  expect((await w.resume('r')).result).toMatch(/outcome is unknown.*ended before.*Carry on/s)
})

test('a chat waits for messages until it is ended', async () => {
  const w = await world((q) => `re: ${q.latest}`)
  const chat = await w.baton.chat()
  const answers = []
  chat.subscribe(({ outcome }) => answers.push(outcome.value), ['agent.answer'])
  for (const [n, text] of ['one', 'two'].entries()) {
    await chat.send(text)
    await until(() => answers[n])
  }
  expect((await chat.status()).tasks).toMatchObject([{ status: 'waiting', activity: 'a message' }])
  await chat.endChat()
  expect([(await chat.result).result, answers]).toEqual(['re: two', ['re: one', 're: two']])
})

test('a finished run can be reopened as a chat, and left as it was', async () => {
  const w = await world((q) => `re: ${q.latest}`)
  await w.run('one', { id: 'r' })
  const chat = await w.baton.resume('r', { chatting: true })
  await until(async () => (await chat.status()).tasks[0].activity === 'a message')
  await chat.endChat()
  expect([(await chat.result).result, w.model.requests.length]).toEqual(['re: one', 1])
})

test('the project’s instructions are in a system prompt that no step or run changes', async () => {
  const files = {
    'AGENTS.md': '\ufeffUse tabs.\r\nAlways.\r\n',
    'CLAUDE.md': 'Passed over.',
    'app/CLAUDE.md': 'Test the app.',
  }
  const w = await world(inOrder(READ, 'done'), files)
  for (const id of ['one', 'two']) await w.run('Go.', { id, cwd: 'app' })
  const [system, ...others] = new Set(w.model.requests.map((q) => q.system))
  expect([system, others]).toEqual([expect.stringMatching(/\nUse tabs\.\nAlways\.\n.*Test the app/s), []])
  expect(system).not.toContain('Passed over')
})

test('instructions that are a link to a hidden file are left out', async () => {
  const w = await world()
  w.write(`${w.env.HOME}/.ssh/id_ed25519`, 'A private key.')
  fs.symlinkSync(`${w.env.HOME}/.ssh/id_ed25519`, `${w.repo}/AGENTS.md`)
  await w.run('Go.')
  expect(w.model.requests[0].system).not.toContain('A private key.')
})

test.each([null, ''])('an optional parameter given as %j counts as absent', async (blank) => {
  const w = await world(inOrder(toolCall('read', { path: 'README.md', offset: blank })))
  expect((await w.run('Go.')).result).toContain('# Sample')
})

test('on resume, agents that had begun go ahead of those that had not', async () => {
  const w = await world(hang)
  const script = `return parallel([0, 1, 2, 3, 4, 5].map((n) => () => agent('agent ' + n)))`
  const handle = await w.baton.workflow({ script }, { id: 'r', concurrency: 2 })
  await until(() => w.model.inFlight === 2)
  await handle.pause()
  await handle.result
  await w.baton.resume('r')
  await until(() => w.model.requests.length === 4)
  expect(w.model.requests.map(({ prompt }) => prompt).sort()).toEqual(['agent 0', 'agent 0', 'agent 1', 'agent 1'])
})

test('a pause cuts off a request that a person will not wait for', async () => {
  const w = await world(hang)
  const handle = await w.baton.run('Go.')
  await until(() => w.model.inFlight)
  await w.open().pause(handle.id)
  expect((await handle.result).reason.code).toBe('user')
  await until(() => !w.model.inFlight)
})
