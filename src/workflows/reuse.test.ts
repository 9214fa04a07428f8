import { describe, expect, test } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { range, until } from '../../test/world.ts'
import { openSqliteStore } from '../store/sqlite.ts'
import { hang, httpError } from '../testing/index.ts'
import { obey, stage, submit } from './setup.cases.ts'

/** A world whose model fails, or never answers, the prompts that are in these sets. */
async function unreliable(files) {
  const [failing, hanging] = [new Set(), new Set()]
  const w = await stage(
    (q) => (failing.has(q.prompt) ? httpError(400) : hanging.has(q.prompt) ? hang() : obey(q)),
    files,
  )
  async function pauseAt(handle, requests) {
    await until(() => w.model.requests.length >= requests)
    await handle.pause()
    await handle.result
    hanging.clear()
    w.asked()
  }
  return Object.assign(w, { failing, hanging, pauseAt })
}

const inTurn = (...prompts) => prompts.map((prompt) => `await agent('${prompt}')`).join('\n')

describe('a resume', () => {
  test('uses the script as it was, and says nothing twice', async () => {
    const w = await stage(obey, { 'flow.js': "log('once'); await pause('user', 'Now.'); log('once'); return 'first'" })
    await (await w.baton.workflow('flow.js', { id: 'r' })).result
    w.write('flow.js', "return 'second'")
    expect([(await w.resume('r')).result, await w.said()]).toEqual(['first', ['once', 'once']])
  })

  test('replays a journal of any length', async () => {
    const w = await stage()
    await w.flow(
      "let n = 0; while (n < 1010 && !(await scratch.read('none'))) n++; await pause('user', 'Now.'); return n",
    )
    expect((await w.resume('r')).result).toBe(1010)
  })

  test.each([
    ['makes other calls', "['a', 'b']", ['a', 'b'], ['a', 'a', 'b']],
    ['makes fewer calls', "[]); return kept; (['a']", [], ['a', 'a']],
  ])(
    'names a script that %s than its journal has, and an order takes up what it did',
    async (_, items, result, asked) => {
      const w = await stage()
      const script =
        "const kept = await pipeline(Array(2).fill('a'), (x) => agent(x)); await pause('user', 'Now.'); return kept"
      await w.flow(script)
      // As if an upgrade had changed what the script means.
      const store = await openSqliteStore(w.home)
      const events = async (...query) =>
        JSON.parse(JSON.stringify(await store.events(...query)).replace("Array(2).fill('a')", items))
      const upgraded = w.open({ store: { ...store, events } })
      const resume = async (options) => (await upgraded.resume('r', options)).result
      expect((await resume()).reason.message).toMatch(/did not repeat the calls in its journal/)
      expect([(await resume({ retryFailed: true })).result, w.asked()]).toEqual([result, asked])
      await store.close()
    },
  )

  test('sees the budget that the first attempt saw', async () => {
    const w = await stage(() => ({ text: 'ok', usage: { inputTokens: 90, outputTokens: 10 } }))
    const script =
      "const seen = []; while (budget.spent() < 300) seen.push(budget.remaining(), await agent('again')); return seen"
    expect((await w.flow(script, { budgetTokens: 200 })).reason.code).toBe('budget')
    expect((await w.resume('r', { budgetTokens: 1000 })).result).toEqual([200, 'ok', 100, 'ok', 0, 'ok'])
    expect((await w.resume('r', { retryFailed: true })).result).toEqual([1000, 'ok', 900, 'ok', 800, 'ok'])
    expect(w.model.requests).toHaveLength(3)
  })
})

describe('--retry-failed', () => {
  sandboxTest('costs one file of a migration, and runs the tests after it again', async () => {
    const w = await unreliable()
    w.failing.add('write f3 x')
    const script = `await pipeline([1, 2, 3, 4, 5], (n) => agent('write f' + n + ' x'), (done, n) => done && agent('review ' + n))
      return (await sh('cat f?')).stdout`
    expect(await w.flow(script)).toMatchObject({ result: 'xxxx', agents: { total: 9, failed: 1 } })
    w.failing.clear()
    w.asked()
    expect(await w.resume('r', { retryFailed: true })).toMatchObject({
      result: 'xxxxx',
      agents: { total: 10, failed: 0 },
    })
    expect([w.asked(), await w.said()]).toEqual([['write f3 x', 'review 3'], ['Reused 8 saved calls, and ran 3.']])
    await w.resume('r', { retryFailed: true })
    expect((await w.said()).at(-1)).toBe('Reused 11 saved calls, and ran 0.')
  })

  test('needs no room under the cap for the attempt that it replaces', async () => {
    const w = await unreliable()
    w.failing.add('a')
    await w.flow("return agent('a')", { maxAgents: 1 })
    w.failing.clear()
    expect((await w.resume('r', { retryFailed: true })).result).toBe('a')
  })

  test('takes three identical prompts for three calls', async () => {
    const replies = ['first', httpError(400), 'third', 'second']
    const w = await stage(() => replies.shift())
    const script = "return parallel([0, 1, 2].map(() => () => agent('same')))"
    expect((await w.flow(script, { concurrency: 1 })).result).toEqual(['first', null, 'third'])
    expect((await w.resume('r', { retryFailed: true })).result).toEqual(['first', 'second', 'third'])
  })

  test('delivers saved answers first and in their order, and starts no loser of a race again', async () => {
    const w = await stage(async ({ prompt }) => {
      const next = { a: 'b', b: 'c' }[prompt]
      if (next) await until(async () => (await w.said()).includes(next))
      return prompt === 'slow' ? hang() : prompt
    })
    const script = `const order = []
      await pipeline(['a', 'b', 'c'], (x) => agent(x), (x) => { log(x); order.push(x) })
      return [order.join(''), await Promise.race([agent('slow'), agent('quick')])]`
    expect((await w.flow(script)).result).toEqual(['cba', 'quick'])
    expect((await w.resume('r', { retryFailed: true })).result).toEqual(['cba', 'quick'])
    expect(await w.children()).toHaveLength(5)
  })

  test('reaches a nested workflow, which stays frozen until --script', async () => {
    const w = await unreliable({ '.claude/workflows/inner.js': "return [await agent('a'), await agent('b')]" })
    w.failing.add('b')
    await w.flow("return workflow('inner')")
    w.failing.clear()
    w.asked()
    w.write('.claude/workflows/inner.js', "return [await agent('a'), await agent('c')]")
    expect([(await w.resume('r', { retryFailed: true })).result, w.asked()]).toEqual([['a', 'b'], ['b']])
    expect([(await w.edit("return workflow('inner')")).result, w.asked()]).toEqual([['a', 'c'], ['c']])
  })

  test('takes up a cancelled run', async () => {
    const w = await unreliable()
    w.hanging.add('b')
    const handle = await w.begin(inTurn('a', 'b'))
    await until(() => w.model.requests.length === 2)
    await handle.cancel()
    await w.pauseAt(handle, 2)
    expect(await w.resume('r', { retryFailed: true })).toMatchObject({
      status: 'completed',
      agents: { total: 2, completed: 2 },
    })
    expect(w.asked()).toEqual(['b'])
  })

  test('is refused for a run that is live, or is no workflow', async () => {
    const w = await stage(({ prompt }) => (prompt === 'a' ? hang() : 'ok'))
    await w.begin(inTurn('a'))
    await expect(w.open().resume('r', { retryFailed: true })).rejects.toMatchObject({ code: 'owned' })
    await w.run('Go.', { id: 'plain' })
    await expect(w.resume('plain', { retryFailed: true })).rejects.toThrow(/are for workflows/)
  })
})

describe('--script', () => {
  sandboxTest('never redoes work, and refreshes what was seen before a fresh change', async () => {
    const w = await stage()
    const script = (look, fix) => inTurn(look, 'run cat README.md', `write out ${fix}`, 'write log x', 'run cat out')
    await w.flow(script('look', 1))
    w.asked()
    await w.edit(script('run ls', 1))
    expect(w.asked()).toEqual(['run ls'])
    await w.edit(script('run ls', 2))
    expect(w.asked()).toEqual(['write out 2', 'run cat out'])
  })

  test('knows what is stale though the pass that changed it never got that far', async () => {
    const w = await stage()
    await w.flow(inTurn('write out 1', 'test'))
    await w.edit(inTurn('write out 2'))
    w.asked()
    await w.edit(inTurn('write out 2', 'test'))
    expect(w.asked()).toEqual(['test'])
  })

  test('takes work in a worktree for work, and for a change only if it was applied', async () => {
    const w = await stage()
    const script = (kept, applied) => `await agent('write kept ${kept}', { isolation: 'worktree' }); await agent('look')
      await agent('write applied ${applied}', { isolation: 'worktree', apply: true }); await agent('test')
      await agent('write last x', { isolation: 'worktree' })`
    await w.flow(script(1, 1))
    w.asked()
    await w.edit(script(2, 1))
    expect(w.asked()).toEqual(['write kept 2'])
    await w.edit(script(2, 2))
    expect(w.asked()).toEqual(['write applied 2', 'test'])
  })

  test('ignores label and phase, heeds every other option, and obeys cache: false', async () => {
    const w = await stage()
    await w.flow(
      "await agent('a', { label: 'x', effort: 'low' }); await agent('b'); await agent('c', { cache: false })",
    )
    w.asked()
    await w.edit(
      "phase('New'); await agent('a', { effort: 'low', label: 'y' }); await agent('b', { effort: 'low' }); await agent('c', { cache: false })",
    )
    expect(w.asked()).toEqual(['b', 'c'])
  })

  test('keeps a failure that it repeats, and no longer counts one that it drops', async () => {
    const w = await unreliable()
    w.failing.add('bad')
    await w.flow(inTurn('bad'))
    expect((await w.edit(inTurn('bad', 'more'))).agents).toEqual({ total: 2, completed: 1, failed: 1 })
    expect((await w.edit(inTurn('good', 'more'))).agents).toEqual({ total: 2, completed: 2, failed: 0 })
    expect(w.asked()).toEqual(['bad', 'more', 'good'])
  })

  test('loses nothing to an edit that returns early, throws or does not parse', async () => {
    const w = await stage()
    const script = inTurn('a', 'b')
    await w.flow(script)
    await w.edit('return 1')
    await w.edit('oops()')
    await expect(w.edit('const = 1')).rejects.toThrow(/line 1/)
    expect((await w.edit(script)).agents).toEqual({ total: 2, completed: 2, failed: 0 })
    expect(w.asked()).toEqual(['a', 'b'])
  })

  sandboxTest('carries on with an agent that was half done, and stops one that it dropped', async () => {
    let held = true
    const w = await stage((q) => (q.step && (held || q.prompt.includes('dropped')) ? hang() : obey(q)))
    const handle = await w.begin("await pipeline(['kept', 'dropped'], (name) => agent('run echo ' + name + ' >> log'))")
    await until(() => w.model.requests.length === 4)
    await handle.pause()
    await handle.result
    held = false
    w.asked()
    await w.edit(inTurn('run echo kept >> log'))
    expect(w.asked()).toEqual([])
    expect(await w.children()).toMatchObject([{ status: 'completed' }, { status: 'cancelled', replaced: true }])
  })

  sandboxTest('carries on with an agent that it reaches late, which spends nothing until then', async () => {
    let held = true
    const w = await stage((q) => (q.step && held ? hang() : obey(q)))
    const handle = await w.begin(inTurn('run echo once >> log'))
    await until(() => w.model.requests.length === 2)
    await handle.pause()
    await handle.result
    held = false
    w.asked()
    await w.edit(`${inTurn('first')}; await pause('user', 'Now.'); ${inTurn('run echo once >> log')}`)
    expect([(await w.children())[0].status, w.asked()]).toEqual(['paused', ['first']])
    expect((await w.resume('r')).agents).toEqual({ total: 2, completed: 2, failed: 0 })
    expect([w.read('log'), w.asked()]).toEqual(['once\n', []])
  })

  sandboxTest('carries on with an agent that was cancelled because the script threw', async () => {
    let held = true
    const w = await stage(async (q) => {
      if (q.prompt === 'quick') return until(() => w.model.requests.length === 3).then(() => 'ok')
      if (q.latest.includes('Carry on')) return submit({ resumed: true })
      return q.step && held ? hang() : obey(q)
    })
    const script = (
      then,
    ) => `const slow = agent('run echo once >> log', { schema: { type: 'object', required: ['resumed'] } })
      await agent('quick'); ${then}; return slow`
    expect((await w.flow(script('oops()'))).status).toBe('failed')
    held = false
    expect(await w.edit(script(''))).toMatchObject({ result: { resumed: true }, agents: { total: 2, completed: 2 } })
    expect([(await w.edit(script(''))).result, w.read('log')]).toEqual([{ resumed: true }, 'once\n'])
  })

  test('delivers a saved answer that one fresh result leads to before the next fresh one', async () => {
    const w = await stage()
    await w.flow(inTurn('saved'))
    // While the later questions are taken up, the first two answers are both ready.
    await w.edit(`const order = []
      const note = (result) => order.push(result)
      await Promise.all([ask('A?').then(() => agent('saved')).then(note), ask('B?').then(note), ask('C?'), ask('D?'), ask('E?')])
      return order`)
    for (const answer of 'abcde') await w.baton.answer('r', answer)
    expect((await w.resume('r')).result).toEqual(['saved', 'b'])
  })

  test('makes room under the cap for the calls that it changed', async () => {
    const w = await stage()
    const script = (word) => `return pipeline([0, 1, 2], (n) => agent('${word} ' + n))`
    await w.flow(script('old'), { maxAgents: 3 })
    expect((await w.edit(script('new'))).result).toEqual(range(3, (n) => `new ${n}`))
  })
})
