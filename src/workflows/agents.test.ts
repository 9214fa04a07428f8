import { expect, test } from 'vitest'
import { range, until } from '../../test/world.ts'
import { hang, httpError, toolCall } from '../testing/index.ts'
import { obey, stage, submit } from './setup.cases.ts'

test('agents get their ids in call order, with their label and phase', async () => {
  const w = await stage()
  const run = await w.flow(`export const meta = { name: 'démo', phases: [{ title: 'Un' }] }
    phase('Un'); log('n =', 1, { a: [] })
    return parallel([() => agent('一', { schema: null, agentType: 'Explore' }), () => agent('b', { label: 2, phase: 'Deux', model: '' })])`)
  expect(run).toMatchObject({ status: 'completed', label: 'démo', result: ['一', 'b'] })
  expect((await w.baton.status('r')).tasks).toMatchObject([
    { phase: 'Un', phases: ['Un'] },
    { id: 'r.1', label: '一', phase: 'Un' },
    { id: 'r.2', label: '2', phase: 'Deux' },
  ])
  expect(await w.said()).toEqual(['n = 1 {"a":[]}'])
})

test('a pipeline has no barrier between its stages', async () => {
  const w = await stage(async ({ prompt }) => {
    if (prompt === 'first 0') await until(() => w.model.requests.some((each) => each.prompt === 'second 1'))
  })
  expect(
    (await w.flow("return pipeline([0, 1], (i) => agent('first ' + i), (_, i) => agent('second ' + i))")).result,
  ).toEqual(['ok', 'ok'])
})

test('a failed agent is null, and shows in the exit code though the script drops it', async () => {
  const w = await stage(({ prompt }) => (prompt === 'b' ? httpError(400) : prompt), {
    'flow.js': "return (await pipeline(['a', 'b'], (x) => agent(x))).filter(Boolean)",
  })
  expect(await w.cli('workflow', 'flow.js', '--json')).toMatchObject({
    code: 4,
    json: { result: ['a'], agents: { failed: 1 } },
  })
})

test('a script’s own error fails the run with its line, a hint and the way on', async () => {
  const w = await stage(() => httpError(400))
  const { status, reason } = await w.flow("const found = await agent('a')\nreturn found.files")
  expect([status, reason.code]).toEqual(['failed', 'script'])
  expect(reason.message).toMatch(/^script, line 2: TypeError.*A failed agent gives null.*\n.*baton resume r --script/)
})

test('an error in destructuring has its own line', async () => {
  const w = await stage()
  const script = 'log(1)\nfor (const [one] of [[1]]) {\n  const two = 2\n  const { files } = args\n}'
  expect((await w.flow(script)).reason.message).toMatch(/line 4: TypeError.*args is undefined unless given/)
})

test('a throw that becomes null is told, with its line', async () => {
  const w = await stage()
  expect((await w.flow('return parallel([() => {\nmissing() }])')).result).toEqual([null])
  expect(await w.said()).toEqual([
    expect.stringMatching(/line 2: Item 0 of parallel\(\) threw.*missing is not defined/),
  ])
})

test('a throw that nothing awaits is told, unless it is awaited later', async () => {
  const w = await stage()
  const run = await w.flow(`const later = Promise.reject(new Error('awaited later'));
    [1].forEach(async () => { missing() })
    await agent('a'); return later.catch(() => 'caught')`)
  expect([run.result, await w.said()]).toEqual([
    'caught',
    [expect.stringMatching(/line 2: Nothing awaited a promise that threw.*missing is not defined/)],
  ])
})

test('a script that awaits what can never settle is ended, once its agents have', async () => {
  const w = await stage()
  const run = await w.flow("await new Promise((resolve) => agent('a').then((text) => resolve(text.no.no)))")
  expect(run).toMatchObject({ status: 'failed', agents: { completed: 1 } })
  expect(run.reason.message).toMatch(/can never settle/)
  expect(await w.said()).toEqual([expect.stringMatching(/Nothing awaited.*TypeError/)])
})

test('a script that breaks the built-ins fails with a reason', async () => {
  const w = await stage()
  expect((await w.flow("Object.prototype.toJSON = () => 'mine'; log('a')")).reason.message).toMatch(
    /changed a built-in/,
  )
})

test('bad arguments fail the run at their line, and cannot be swallowed', async () => {
  const w = await stage()
  const calls = {
    "agent(' ')": /prompt: /,
    "agent('a', { isolation: 'remote' })": /options.isolation: .*worktree/,
    "agent('a', { schema: { type: 'text' } })": /not valid JSON Schema/,
    "agent('a', { model: 'openai/gpt-5' })": /Unknown model/,
    "agent('a', { agentType: 'critic' })": /Unknown agent type.*explore.*Define it in/,
    'sh(1)': /command: /,
    "pause('nap', 'x')": /code: .*round-limit/,
    "scratch.write('../x', '')": /no folder/,
    "goal('x', { verifiers: -1 })": /verifiers/,
    "limit('rounds')": /name: .*goalRounds/,
    'workflow(1)': /a name or/,
  }
  for (const [index, [call, message]] of Object.entries(calls).entries()) {
    const { status, reason } = await w.flow(`await parallel([async () => {\ntry { await ${call} } catch {} }])`, {
      id: `r${index}`,
    })
    expect([status, reason?.message], call).toEqual([
      'failed',
      expect.stringMatching(new RegExp(`line 2: .*${message.source}`, 's')),
    ])
  }
  expect(w.model.requests).toEqual([])
})

test('the cap on agents cannot be swallowed, and a higher one takes up the work', async () => {
  const w = await stage()
  const run = await w.flow("for (const i of [1, 2, 3]) await agent('n' + i).catch(() => {})\nreturn 'end'", {
    maxAgents: 2,
  })
  expect([run.status, run.reason.code, w.asked()]).toEqual(['failed', 'limit', ['n1', 'n2']])
  expect((await w.resume('r', { maxAgents: 3, retryFailed: true })).result).toBe('end')
  expect(w.asked()).toEqual(['n3'])
})

test('a cancellation cannot be swallowed', async () => {
  const w = await stage(hang)
  const handle = await w.begin("for (;;) await agent('a').catch(() => {})")
  await until(() => w.model.requests.length)
  await handle.cancel()
  expect(await handle.result).toMatchObject({ status: 'cancelled', agents: { total: 1 } })
})

test('agents that still run when the script returns are cancelled', async () => {
  const w = await stage(({ prompt }) => (prompt === 'slow' ? hang() : prompt))
  expect((await w.flow("return Promise.race([agent('slow'), agent('quick')])")).result).toBe('quick')
  expect((await w.children()).map(({ status }) => status)).toEqual(['cancelled', 'completed'])
  w.asked()
  await w.flow("agent('forgotten')", { id: 'hasty' })
  expect([(await w.children('hasty'))[0].status, w.asked()]).toEqual(['cancelled', []])
  expect(await w.said('hasty')).toEqual([expect.stringContaining('without waiting for 1 of its calls')])
})

test('an unknown option or tool is one warning, and Claude Code’s names are understood', async () => {
  const w = await stage(({ tools }) => tools.join())
  const run = await w.flow(`return pipeline(['sonnet', 'opus', 'claude-haiku-4-5-20251001'], (model) =>
    agent('a', { model, effort: 'max', provider: 'codex', tools: ['Read', 'Grep', 'WebFetch', 'Bash(git diff *)', 'Task'] }))`)
  expect(run.result).toEqual(range(3, () => 'read,grep'))
  expect(w.model.requests.map(({ model }) => model)).toEqual(range(3, () => 'scripted'))
  expect(await w.said()).toEqual(
    ['"provider"', '"WebFetch"', '"Bash(git', '"Task"'].map((name) => expect.stringContaining(name)),
  )
})

test('a script that keeps its own queue of agents and retries in a later stage takes the same path again', async () => {
  const w = await stage(({ prompt }) => (prompt === 'try b' ? httpError(400) : prompt))
  const script = `const input = typeof args === 'string' ? JSON.parse(args) : args
    const results = await pipeline(input.items, (item) => inTurn('try ' + item), (done, item) => done || inTurn('retry ' + item))
    await pause('user', 'Now.')
    return results
    var last
    function inTurn(prompt) {
      return (last = Promise.resolve(last).then(function () { return agent(prompt, { agentType: undefined }) }).finally(() => log(prompt)))
    }`
  await w.flow(script, { args: '{ "items": ["a", "b", "c"] }' })
  expect((await w.resume('r')).result).toEqual(['try a', 'retry b', 'try c'])
  for (const each of [w.asked(), await w.said()]) expect(each).toEqual(['try a', 'try b', 'try c', 'retry b'])
})

test('an agent has the base tools only, less what it is denied', async () => {
  const w = await stage(({ tools }) => tools.join())
  const { result } = await w.flow(
    "return [await agent('a'), await agent('a', { tools: '*' }), await agent('a', { readOnly: true })]",
  )
  expect(result).toEqual(['read,write,edit,grep,glob,bash', 'read,write,edit,grep,glob,bash', 'read,grep,glob,bash'])
})

test('an agent type is found whatever its case and plugin', async () => {
  const w = await stage(({ system }) => String(system.includes('Be harsh.')), {
    '.claude/agents/critic.md': '---\nname: critic\ndescription: Reviews.\n---\nBe harsh.',
  })
  expect((await w.flow("return agent('a', { agentType: 'my-plugin:Critic' })")).result).toBe('true')
})

test('schemas work as people write them', async () => {
  const w = await stage(({ prompt }) => submit(prompt === 'a' ? { level: 'high', extra: { n: 1 } } : { value: ['x'] }))
  const { result } = await w.flow(`return [
    await agent('a', { schema: { type: 'object', properties: { level: { enum: ['high'] }, extra: { type: 'object' } } } }),
    await agent('b', { schema: { type: 'array', items: { type: 'string' } } })]`)
  expect(result).toEqual([{ level: 'high', extra: { n: 1 } }, ['x']])
})

test('timeoutMs fails an agent, and does not count its time in the queue', async () => {
  const w = await stage(({ prompt }) => (prompt === 'slow' ? hang() : prompt))
  const script =
    "return parallel([() => agent('slow', { timeoutMs: 1500 }), () => agent('queued', { timeoutMs: 1400 })])"
  expect(await w.flow(script, { concurrency: 1 })).toMatchObject({ result: [null, 'queued'], agents: { failed: 1 } })
  expect((await w.children())[0].reason.code).toBe('timeout')
})

test('a worktree is merged with apply, and a conflict fails that agent alone', async () => {
  const w = await stage(obey)
  const run = await w.flow(`const own = { isolation: 'worktree' }
    await agent('write kept.txt a', own)
    return pipeline(['one', 'two'], (text) => agent('write same.txt ' + text, { ...own, apply: true }))`)
  expect(run.result.filter(Boolean)).toEqual([`write same.txt ${w.read('same.txt')}`])
  expect([run.agents.failed, w.read('kept.txt')]).toEqual([1, undefined])
})

test('budget tells the run’s tokens', async () => {
  const w = await stage(() => ({ text: 'ok', usage: { inputTokens: 90, outputTokens: 10 } }))
  const script = "await agent('a'); return [budget.total, budget.spent(), String(budget.remaining())]"
  expect((await w.flow(script)).result).toEqual([null, 100, 'Infinity'])
  expect((await w.flow(script, { id: 'limited', budgetTokens: 1000 })).result).toEqual([1000, 100, '900'])
})

test('an agent that only reads costs no look at the workspace', async () => {
  const w = await stage(({ step }) => (step ? 'ok' : toolCall('read', { path: 'README.md' })))
  await w.flow("await agent('a')")
  expect((await w.events('r')).filter(({ type }) => type === 'noted')).toEqual([])
})

test('a person’s message for the next turn of a queued agent does not take the place of its task', async () => {
  const w = await stage(async ({ prompt, step, schema }) => {
    if (prompt === 'first') {
      await until(async () => (await w.children()).length === 2)
      await w.baton.send('r.2', 'Also this.', { nextTurn: true })
      await until(async () => (await w.events('r')).some(({ text }) => text === 'Also this.'))
    }
    return schema && !step ? submit({ n: 1 }) : 'In words.'
  })
  const script = "return Promise.all([agent('first'), agent('second', { schema: { type: 'object' } })])"
  expect((await w.flow(script, { concurrency: 1 })).result).toEqual(['In words.', { n: 1 }])
})
