import { describe, expect, test } from 'vitest'
import { background, cast, heardBy, requestsOf, resultsOf, subagent, taskOf, who } from '../../test/cast.ts'
import { occurrences, range, until, world } from '../../test/world.ts'
import { hang, toolCall } from '../testing/index.ts'

describe('a fresh child', () => {
  test('sees only its prompt, and its answer is the result of the call', async () => {
    const w = await world(cast({ root: [subagent('child: count', { description: 'Counting' }), 'done'], child: '42' }))
    expect(await w.run('root: a secret', { id: 'r' })).toMatchObject({ result: 'done', agents: { completed: 2 } })
    expect(heardBy(w, 'child')).toBe('child: count')
    expect(heardBy(w, 'root')).toBe('root: a secret\nTask r.1 ("Counting") completed.\n<output>\n42\n</output>')
  })

  test('runs beside those of the same reply, with ids in the order of the calls', async () => {
    const slowToPrepare = { schema: { type: 'string' }, agent_type: 'explore', model: 'other' }
    const calls = [subagent('child a', slowToPrepare), subagent('child b'), subagent('child c')]
    const child = async ({ schema }) => {
      await until(() => requestsOf(w, 'child').length === 3)
      return schema ? toolCall('submit_result', { value: 'a' }) : 'ok'
    }
    const w = await world(cast({ root: [calls, 'done'], child }))
    await w.run('root', { id: 'r' })
    const { tasks } = await w.baton.status('r')
    expect(tasks.slice(1).map(({ id, label, status }) => `${id} ${label} ${status}`)).toEqual([
      'r.1 child a completed',
      'r.2 child b completed',
      'r.3 child c completed',
    ])
  })

  test('takes its model and folder from its parent, and keeps them when the run changes model', async () => {
    const root = [subagent('middle', { model: 'small', cwd: 'lib' }), 'done']
    const leaf = [toolCall('read', { path: 'a.txt' }), 'ok']
    const w = await world(cast({ root, middle: [subagent('leaf'), 'ok'], leaf }), { 'lib/a.txt': 'in lib' })
    await w.run('root', { id: 'r' })
    await w.baton.send('r.2', 'Again.')
    await w.resume('r', { model: 'compat/large' })
    expect(heardBy(w, 'leaf')).toContain('in lib')
    expect(requestsOf(w, 'leaf').map(({ model }) => model)).toEqual(['small', 'small', 'small'])
    expect(requestsOf(w, 'root').at(-1).model).toBe('large')
  })

  test.each(['compat/scripted', 'google/gemini-2.5-pro'])('answers in the form of a schema on %s', async (model) => {
    const schema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] }
    const w = await world(
      cast({ root: [subagent('child', { schema }), 'done'], child: toolCall('submit_result', { n: 7 }) }),
    )
    await w.run('root', { model })
    expect(resultsOf(w, 'root')[0]).toMatch(/\{\\?"n\\?":7\}/)
    expect(w.model.requests[0].raw.toString()).not.toContain('"properties":{}')
  })

  test('gives a long answer as a preview, and the rest in a file', async () => {
    const answer = `start ${'x'.repeat(50_000)} end`
    const w = await world(cast({ root: [subagent('child'), 'done'], child: answer }))
    await w.run('root')
    const [result] = resultsOf(w, 'root')
    expect(result.length).toBeLessThan(30_000)
    expect(w.read(/are in (.+) …/.exec(result)[1])).toBe(answer)
  })

  test('goes on in the background once its parent has waited too long', async () => {
    const child = () => until(() => requestsOf(w, 'root').length === 2).then(() => '<late>')
    const w = await world(cast({ root: [subagent('child'), 'waiting', 'done'], child }))
    w.config({ limits: { foregroundWaitMs: 1 } })
    expect((await w.run('root')).result).toBe('done')
    expect(resultsOf(w, 'root')[0]).toContain('goes on in the background')
    expect(occurrences(heardBy(w, 'root'), '<late>')).toBe(1)
  })

  test('is finished only when its own children are', async () => {
    const leaf = () => until(() => requestsOf(w, 'middle').length === 2).then(() => 'leaf is done')
    const middle = [background('leaf'), '<too early>', '<last word>']
    const w = await world(cast({ root: [subagent('middle'), 'done'], middle, leaf }))
    await w.run('root')
    expect(resultsOf(w, 'root')[0]).toContain('<last word>')
    expect(heardBy(w, 'root')).not.toContain('<too early>')
  })
})

test.each([
  [{ agent_type: 'nobody' }, /Unknown agent type "nobody". Choose from: general-purpose, explore, plan/],
  [{ model: 'openai/gpt-5' }, /Unknown model "openai\/gpt-5". Choose from: .*compat\/scripted/],
  [{ cwd: 'missing' }, /"missing" is not a folder in the workspace/],
  [{ cwd: '..' }, /not a folder in the workspace/],
  [{ effort: 'great' }, /"low"\|"medium"\|"high"/],
  [{ schema: { type: 'text' } }, /not valid JSON Schema/],
  [{ prompt: ' ' }, /The prompt is empty/],
  [{ cwd: '.', isolation: 'worktree' }, /exclude each other/],
])('%j is refused before a child exists', async (options, why) => {
  const w = await world(cast({ root: [subagent('child', options), 'done'] }), {}, { git: false })
  expect((await w.run('root')).agents.total).toBe(1)
  expect(resultsOf(w, 'root')[0]).toMatch(why)
})

describe('limits', () => {
  test('at the depth limit the tool stays and the call fails, also after a resume', async () => {
    const w = await world(cast({ root: [subagent('child'), 'done'], child: hang }))
    const handle = await w.baton.run('root', { id: 'r', maxDepth: 1 })
    await until(() => requestsOf(w, 'child').length)
    await handle.pause()
    await handle.result
    w.model.script = cast({ root: 'done', child: [subagent('leaf'), 'ok'] })
    expect((await w.resume('r')).agents.total).toBe(2)
    expect(requestsOf(w, 'child').at(-1).tools).toContain('subagent')
    expect(resultsOf(w, 'child')[0]).toMatch(/depth of 1 \(--max-depth\). Do this work yourself/)
  })

  test('calls made together cannot pass the most agents', async () => {
    const w = await world(cast({ root: [range(5, () => subagent('child')), 'done'] }))
    expect((await w.run('root', { maxAgents: 3 })).agents.total).toBe(3)
    expect(resultsOf(w, 'root').map((result) => result.includes('--max-agents'))).toEqual([
      false,
      false,
      true,
      true,
      true,
    ])
  })

  test('a read-only agent cannot write through its child', async () => {
    const writes = [toolCall('write', { path: 'a', content: 'x' }), toolCall('bash', { command: 'echo x > b' })]
    const parts = { root: [subagent('reader', { agent_type: 'reader' }), 'done'], reader: [subagent('child'), 'ok'] }
    const files = { '.baton/agents/reader.md': '---\nsandbox: read-only\n---\n' }
    const w = await world(cast({ ...parts, child: [writes, 'ok'] }), files)
    await w.run('root')
    expect(resultsOf(w, 'child')).toHaveLength(2)
    expect(w.git('status', '--porcelain')).toBe('')
  })

  test('a coordinator without write may have workers with it', async () => {
    const child = [toolCall('write', { path: 'a', content: 'x' }), 'ok']
    const files = { '.baton/agents/boss.md': '---\ntools: Task\n---\n' }
    const w = await world(cast({ root: [subagent('child'), 'done'], child }), files)
    await w.run('root', { agent: 'boss' })
    expect(requestsOf(w, 'root')[0].tools).toEqual(['subagent'])
    expect(w.read('a')).toBe('x')
  })
})

describe('a fork', () => {
  const isFork = ({ transcript }) => transcript.includes('You are a fork')
  const withoutMarkers = (value) => JSON.stringify(value, (key, each) => (key === 'cache_control' ? undefined : each))

  test.each(['compat/scripted', 'anthropic/claude-sonnet-4-5', 'openai/gpt-5'])(
    'repeats its parent’s request on %s, also for a follow-up after a restart',
    async (model) => {
      const root = [
        toolCall('read', { path: 'README.md' }),
        subagent('Look.', { fork: true, agent_type: 'explore' }),
        'done',
      ]
      const w = await world((request) => (isFork(request) ? 'seen' : cast({ root })(request)), { 'AGENTS.md': 'Old.' })
      await w.run('root', { id: 'r', model })
      w.write('AGENTS.md', 'New.')
      await w.baton.send('r.1', 'Once more.')
      await w.resume('r')

      const parts = ({ body }) => ({
        head: [body.system, body.instructions, body.tools],
        list: body.messages ?? body.input,
      })
      const parent = parts(w.model.requests[1])
      const forks = w.model.requests.filter(isFork).map(parts)
      expect(forks).toHaveLength(2)
      for (const { head, list } of forks) {
        expect(withoutMarkers(head)).toBe(withoutMarkers(parent.head))
        expect(withoutMarkers(list.slice(0, parent.list.length - 1))).toBe(withoutMarkers(parent.list.slice(0, -1)))
      }
      expect(w.model.requests.filter(isFork)[0].transcript.startsWith(w.model.requests[1].transcript)).toBe(true)
      expect(w.model.refusals).toEqual([])
    },
  )

  test('does not see what waits in its parent’s inbox', async () => {
    const forking = () => w.baton.send('r', '<pending>').then(() => subagent('Look.', { fork: true }))
    const w = await world((request) => (isFork(request) ? 'seen' : cast({ root: [forking, 'done'] })(request)))
    await w.run('root', { id: 'r' })
    expect(w.model.requests.find(isFork).transcript).not.toContain('<pending>')
    expect(w.model.requests.at(-1).transcript).toContain('<pending>')
  })

  test('is shown its parent’s tools, and held to its parent’s list and its own', async () => {
    const tries = [
      toolCall('write', { path: 'a', content: 'x' }),
      toolCall('bash', { command: 'touch b' }),
      toolCall('read', { path: 'README.md' }),
    ]
    const root = [subagent('Try.', { fork: true, agent_type: 'narrow' }), 'done']
    const w = await world((request) => (isFork(request) ? [tries, 'ok'][request.step] : cast({ root })(request)), {
      '.baton/agents/boss.md': '---\ntools: Task, Read, Write\n---\n',
      '.baton/agents/narrow.md': '---\ntools: Read, Bash\n---\n',
    })
    await w.run('root', { agent: 'boss' })
    const last = w.model.requests.findLast(isFork)
    expect(last.tools).toEqual(['read', 'write', 'subagent'])
    expect(last.latest).toContain('# Sample')
    expect(w.git('status', '--porcelain')).toBe('')
  })
})

describe('a library user’s provider', () => {
  const none = { schema: false, toolFilter: false, persona: false, fork: false, followUps: false, depth: false }
  async function run(
    root,
    capabilities = {},
    turn = async ({ prompt }) => ({ status: 'completed', value: `echo ${prompt}` }),
  ) {
    const w = await world(cast({ root }))
    w.write(`${w.home}/agents/echo.md`, '---\nprovider: mine\n---\n')
    const baton = w.open({ providers: [{ name: 'mine', capabilities: { ...none, ...capabilities }, turn }] })
    return { w, summary: await (await baton.run('root', { id: 'r' })).result }
  }
  const echo = (options) => subagent('hello', { agent_type: 'echo', ...options })
  const followUp = toolCall('send_message', { id: 'r.1', message: 'again' })

  test('runs the type that is bound to it, and takes follow-ups', async () => {
    const { w } = await run([echo(), followUp, 'done'], { followUps: true })
    expect(heardBy(w, 'root')).toMatch(/echo hello.*echo \[From your parent\]\nagain/s)
    expect(w.model.requests.map(who)).not.toContain('hello')
  })

  test('is asked for nothing that it does not declare', async () => {
    const { w, summary } = await run([
      [echo({ fork: true }), echo({ schema: { type: 'string' } })],
      echo(),
      followUp,
      'done',
    ])
    const [fork, schema, , message] = resultsOf(w, 'root')
    expect([fork, schema, message]).toEqual([
      expect.stringContaining('do not support: fork'),
      expect.stringContaining('do not support: schema'),
      expect.stringContaining('take no follow-ups'),
    ])
    expect(summary.agents.total).toBe(2)
  })

  test('that throws fails its own agent alone, with a bounded diagnostic', async () => {
    const { w, summary } = await run([echo(), 'done'], {}, async () => {
      throw new Error('broke')
    })
    expect(summary).toMatchObject({ status: 'completed', agents: { failed: 1 } })
    expect(resultsOf(w, 'root')[0]).toBe('Task r.1 ("hello") failed: broke')
    const { reason } = await taskOf(w, 'r.1')
    expect(reason.code).toBe('internal')
    expect(Buffer.byteLength(reason.diagnostic)).toBeLessThanOrEqual(4096)
  })
})
