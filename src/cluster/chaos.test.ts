import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { clusterWorld, senderOf, usePostgres } from '../../test/cluster.ts'
import { needsSandbox } from '../../test/workspace.ts'
import { range, until } from '../../test/world.ts'
import { toolCall } from '../testing/index.ts'

needsSandbox()

const server = usePostgres()
const RUNS = 30
const LEAVES = 4
const SLOTS = 3

/** Reads back what it wrote two steps before. A write whose outcome is unknown is made again, as a model would. */
function writer(id, last) {
  return (q) => {
    if (q.step === 0 || /outcome is unknown/.test(q.latest))
      return toolCall('write', { path: `${id}.txt`, content: `text of ${id}\n` })
    const called = q.messages.flatMap(({ calls = [] }) => calls).at(-1).name
    if (called === 'write') return toolCall('read', { path: `${id}.txt` })
    return last(q, called) ?? q.latest.match(/text of \w+|$/)[0]
  }
}

const complete = toolCall('update_goal', { action: 'complete', summary: 'Written.' })
const KINDS = [
  {
    start: (baton, id, options) => baton.run(`<${id}>`, options),
    result: (id) => `text of ${id}`,
  },
  {
    start: (baton, id, options) => {
      const leaves = `parallel(args.map((n) => () => agent('<${id}> leaf ' + n)))`
      const script = `return [await ${leaves}, await agent('<${id}>', { isolation: 'worktree', apply: true })]`
      return baton.workflow({ script }, { ...options, args: range(LEAVES), concurrency: 2 })
    },
    result: (id) => [range(LEAVES, (n) => `leaf ${n}`), `text of ${id}`],
  },
  {
    start: (baton, id, options) =>
      baton.goal(`<${id}> goal`, { ...options, checks: [`grep ${id} ${id}.txt`], plan: false, verifiers: 1 }),
    result: () => expect.objectContaining({ verified: true, rounds: 1 }),
  },
]

const runOf = (q) => /<(c\d+)>/.exec(q.transcript)?.[1]

function answer(q) {
  if (q.schema) return toolCall('submit_result', { verdict: 'pass', evidence: 'It is there.', findings: [] })
  if (!q.tools.length) return 'It is done.'
  const id = runOf(q)
  const claim = (_, called) => (q.prompt.includes('> goal') && called === 'read' ? complete : undefined)
  return /leaf \d/.exec(q.prompt)?.[0] ?? writer(id, claim)(q)
}

test('every run ends once and rightly, while workers are killed and frozen and the database restarts', async () => {
  let pending
  const w = await clusterWorld(server, async (q) => {
    if (pending?.victim === senderOf(q) && q.step > 0) pending.fall(q)
    // The others wait with their slots full, so that the victim is sure to get work.
    if (pending && pending.victim !== senderOf(q)) await pending.fallen
    await sleep(50)
    return answer(q)
  })
  const ids = range(RUNS, (n) => `c${n}`)
  const runs = []

  /** Queues a third of the runs. The blow falls while the victim waits for a reply in the middle of one. */
  async function strike(victim, blow) {
    pending = { victim }
    const fallen = new Promise((resolve) => {
      pending.fall = (q) => {
        pending = undefined
        resolve(blow(q))
      }
    })
    pending.fallen = fallen
    for (const id of ids.slice(runs.length, runs.length + RUNS / 3)) runs.push(await queue(id, runs.length))
    return fallen
  }
  const queue = (id, n) => KINDS[n % 3].start(w.baton, id, { id, detach: true })
  const spawn = (name) => w.spawnWorker(name, '--max-runs', `${SLOTS}`)

  const [one, two] = await Promise.all(['one', 'two', 'three'].map(spawn))
  await strike('one', () => one.kill())
  await spawn('four')
  await strike('four', () => server.restart())
  const frozenIn = await strike('two', (q) => two.child.kill('SIGSTOP') && runOf(q))
  // The real heartbeats lapse, and the frozen worker wakes when a run of its own is with another.
  const movedOn = () => w.model.requests.findLast((q) => runOf(q) === frozenIn)
  await until(() => senderOf(movedOn()) !== 'two', 180_000)
  two.child.kill('SIGCONT')

  const results = await Promise.all(runs.map((run) => run.result))
  expect(results.map(({ run, status, result }) => [run, status, result])).toEqual(
    ids.map((id, n) => [id, 'completed', KINDS[n % 3].result(id)]),
  )
  await until(() => /has taken over/.test(two.err))

  let [replies, lost, moves] = [0, 0, 0]
  for (const id of ids) {
    const events = await w.events(id)
    const count = (type, task) => events.filter((each) => each.type === type && (!task || each.task === task)).length
    expect([count('ended', id), count('ended')]).toEqual([1, count('created')])
    replies += count('agent.reply')
    lost += count('run.lost')
    // On a slow machine heartbeats also lapse by themselves, and the worker may notice in time to hand over.
    moves += count('run.opened') - 1
    await w.baton.apply(id)
    expect(w.read(`${id}.txt`)).toBe(`text of ${id}\n`)
  }
  // Only what was in flight when a run changed worker is asked again, and a run has two requests in flight at most.
  expect(lost).toBeGreaterThanOrEqual(2)
  expect(w.model.requests.length - replies).toBeLessThanOrEqual(moves * 2)
  expect(w.model.refusals).toEqual([])
}, 360_000)
