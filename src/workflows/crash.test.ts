import fc from 'fast-check'
import { expect, test } from 'vitest'
import { crashing, crashSweep } from '../../test/crash.ts'
import { sandboxTest } from '../../test/workspace.ts'
import { until } from '../../test/world.ts'
import { hang, httpError } from '../testing/index.ts'
import { obey, stage } from './setup.cases.ts'

const said = async (w) => (await w.events('sweep')).filter(({ type }) => type === 'said').map(({ text }) => text)

test('a workflow that is stopped at any commit ends as a clean one does', async () => {
  const script = `phase('One'); log('begin'); await scratch.write('note', 'kept')
    const got = await pipeline(['a', 'bad'], (x) => agent(x), (x) => x && workflow('inner', x))
    log('middle')
    return [got, await scratch.read('note')]`
  const clean = await crashSweep({
    script: (q) => (q.prompt === 'bad' ? { text: 'Cut', finish: 'length' } : q.prompt),
    files: { '.baton/workflows/inner.js': "return agent('inner ' + args)" },
    start: (baton, options) => baton.workflow({ script }, options),
    observe: said,
  })
  expect(clean).toMatchObject({ result: [['inner a', null], 'kept'], observed: ['begin', 'middle'] })
})

sandboxTest('an edit that is stopped at any commit makes the same calls as a clean one', async () => {
  const script = (text) => `await sh('echo ${text} > out', { idempotent: true }); return agent('test')`
  for (let commits = 0, crashed = true; crashed; commits++) {
    const w = await stage(obey, {}, { git: false })
    await w.flow(script('old'))
    crashed = await (await crashing(w, commits))((baton) => baton.resume('r', { script: { script: script('new') } }))
    const { agents } = await w.resume('r')
    const replies = (await w.events('r')).filter(({ type }) => type === 'agent.reply')
    expect([w.read('out'), agents.total, replies.length], `commit ${commits + 1}`).toEqual(['new\n', 1, 2])
  }
})

test('an edit that revives a cancelled agent tells it once, whichever commit it is stopped at', async () => {
  const script = (then) => `const slow = agent('slow'); await agent('quick'); ${then}; return slow`
  for (let commits = 0, crashed = true; crashed; commits++) {
    const w = await stage(
      ({ prompt, latest }) => {
        if (prompt === 'quick') return until(() => w.model.requests.length > 1).then(() => 'ok')
        return latest.includes('Carry on') ? 'finished' : hang()
      },
      {},
      { git: false },
    )
    await w.flow(script('oops()'))
    crashed = await (await crashing(w, commits))((baton) => baton.resume('r', { script: { script: script('') } }))
    const { result, agents } = await w.resume('r')
    const told = (await w.events('r', { task: 'r.1' })).filter(({ type }) => type === 'message')
    expect([result, agents, told.length], `commit ${commits + 1}`).toEqual([
      'finished',
      { total: 2, completed: 2, failed: 0 },
      2,
    ])
  }
})

test('a pause that a crash kept from being reported is made again', async () => {
  const w = await stage(obey, {}, { git: false })
  const script = "await pause('blocked', 'Look first.'); return 'passed'"
  for (let commits = 0, crashed = true; crashed; commits++) {
    const id = `r${commits}`
    crashed = await (await crashing(w, commits))((baton) => baton.workflow({ script }, { id }))
    if (crashed) expect((await w.resume(id)).status, `commit ${commits + 1}`).toBe('paused')
    expect((await w.resume(id)).result).toBe('passed')
  }
})

// Scripts whose path depends on the order of their results: every prompt quotes a counter that every result moves.
const { program } = fc.letrec((tie) => {
  const parts = fc.array(tie('program'), { minLength: 2, maxLength: 3 })
  const thunks = (all) => all.map((each) => `async () => ${each}`)
  return {
    program: fc.oneof(
      { maxDepth: 3, depthSize: 'large' },
      fc.constantFrom('step()', 'step()', "agent('same').then(note)"),
      parts.map((all) => `parallel([${thunks(all)}])`),
      parts.map((all) => `pipeline([0, 1], ${thunks(all.slice(0, 2))})`),
      parts.map((all) => `Promise.race([${all}])`),
      parts.map(([a, b]) => `(count % 2 ? ${a} : ${b})`),
    ),
  }
})
const scriptOf = (body) => `let count = 0, made = 0
  const trace = []
  const note = (result) => { trace.push(result); count += String(result).length; return result }
  const step = () => agent('step ' + made++ + ' at ' + count).then(note)
  return [await ${body}, await step(), [...trace]]`

/** What the script gives when it is run once, outside Baton, and its calls end in this order with these values. */
async function uninterrupted(script, answers) {
  const calls = []
  const agent = (prompt) => new Promise((resolve) => calls.push({ prompt, resolve }))
  // As many promise jobs as Baton's own take, since a race can tell.
  const each = (items, work) => Promise.all(items.map(async (item, index) => await work(item, index)))
  const parallel = (thunks) => each(thunks, (thunk) => thunk())
  const pipeline = (items, ...stages) =>
    each(items, async (item) => {
      for (const stage of stages) item = await stage(item)
      return item
    })
  const result = new (async () => {}).constructor('agent', 'parallel', 'pipeline', script)(agent, parallel, pipeline)
  for (const { call, value = null } of answers) {
    await new Promise(setImmediate)
    if (value !== null) expect(value).toBe(`re ${calls[call].prompt}`)
    calls[call].resolve(value)
  }
  return result
}

test('any script, order of completion and crashes give a result that an uninterrupted run could, and repeat no finished call', async () => {
  const delays = fc.array(fc.nat(6), { minLength: 5, maxLength: 5 })
  const crashes = fc.array(fc.nat(9), { minLength: 1, maxLength: 3 })
  let resumed = 0
  const property = fc.asyncProperty(program, delays, crashes, async (body, delay, [first, ...later]) => {
    const w = await stage(
      async ({ prompt }) => {
        const ms = delay[w.model.requests.length % delay.length]
        await new Promise((resolve) => setTimeout(resolve, ms * 3))
        return prompt.endsWith('7') ? httpError(400) : `re ${prompt}`
      },
      {},
      { git: false },
    )
    const script = scriptOf(body)
    if (await (await crashing(w, first))((baton) => baton.workflow({ script }, { id: 'r', concurrency: 3 }))) resumed++
    for (const commits of later) await (await crashing(w, commits))((baton) => baton.resume('r'))
    const run = await w.resume('r')

    const events = await w.events('r')
    const answers = events.filter(({ type }) => type === 'workflow.answer')
    expect(run.result).toEqual(await uninterrupted(script, answers))
    const paid = events.filter(({ type }) => type === 'agent.reply').map(({ task }) => task)
    const steps = (await w.children()).map(({ label }) => label.split(' at ')[0]).filter((label) => label !== 'same')
    for (const once of [paid, steps, answers.map(({ call }) => call)]) expect(new Set(once).size).toBe(once.length)

    // An order that changes nothing takes the same path again, and asks nothing of a call that was answered.
    expect((await w.edit(script)).result).toEqual(run.result)
    expect((await w.said()).at(-1)).toMatch(/and ran 0\.$/)
    await w.baton.close()
  })
  const numRuns = Number(process.env.PROPERTY_RUNS ?? 8)
  await fc.assert(property, { seed: 5, numRuns, endOnFailure: true })
  expect(resumed).toBeGreaterThan(numRuns / 3)
}, 600_000)
