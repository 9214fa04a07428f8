// People steer a tree of real agents at random, and the log must come out whole.
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { background, subagent, who } from '../../test/cast.ts'
import { occurrences, range, world } from '../../test/world.ts'
import { openSqliteStore } from '../store/sqlite.ts'
import { toolCall } from '../testing/index.ts'
import { BatonError } from './errors.ts'
import { foldRun } from './replay.ts'
import { hasEnded } from './values.ts'

const READ = toolCall('read', { path: 'README.md' })
const PARTS = {
  root: [[background('middle'), subagent('leaf')], toolCall('send_message', { id: 'r.2', message: 'More.' }), READ],
  middle: [[background('leaf'), background('leaf')], toolCall('report', { message: 'Halfway.' })],
  leaf: [READ, READ],
}

const script = (q) => {
  const calls = PARTS[who(q)]?.[q.step]
  return calls ? { calls: [calls].flat() } : 'done'
}

const act = fc.record({
  verb: fc.constantFrom('send', 'send', 'send', 'queue', 'interrupt', 'interrupt', 'cancel', 'pause'),
  task: fc.nat(5).map((n) => (n ? `r.${n}` : 'r')),
  /** How many events pass first. */
  after: fc.nat(14),
})

/** Answers late, as a store across a network does, so that other things happen meanwhile. */
function distant(store) {
  const late =
    (call) =>
    (...args) =>
      call(...args).finally(() => sleep(1))
  const claim = (id) => store.claim(id).then((lease) => ({ ...lease, commit: late(lease.commit) }))
  return { ...store, claim, events: late(store.events), mail: late(store.mail) }
}

async function steer(acts, concurrency, far, allowance) {
  const w = await world(script, {}, { git: false })
  const store = await openSqliteStore(w.home)
  onTestFinished(() => store.close())
  const baton = w.open({ store: far ? distant(store) : store })
  const verbs = {
    send: (task, n) => baton.send(task, `<note ${n}>`),
    queue: (task, n) => baton.send(task, `<note ${n}>`, { nextTurn: true }),
    interrupt: (task) => baton.interrupt(task),
    cancel: (task) => baton.cancel(task),
    pause: () => baton.pause('r'),
  }
  const left = [...acts.entries()]
  const acting = []
  const sent = []
  let passed = 0
  const next = () => {
    if (!left.length || passed++ < left[0][1].after) return
    passed = 0
    const [n, { verb, task }] = left.shift()
    acting.push(
      verbs[verb](task, n).then(
        () => /send|queue/.test(verb) && sent.push(n),
        (error) => expect(error).toBeInstanceOf(BatonError),
      ),
    )
  }
  let budgetTokens = allowance
  const resume = () => baton.resume('r', { budgetTokens: (budgetTokens += allowance) })
  for (let handle = await baton.run('root', { id: 'r', concurrency, budgetTokens }); ; handle = await resume()) {
    handle.subscribe(next)
    await handle.result
    await Promise.all(acting)
    const { status, reason } = await baton.status('r')
    if (hasEnded(status)) break
    expect(reason.code, reason.message).toMatch(/user|budget/)
  }

  const events = await w.events('r')
  const { run, tasks } = foldRun('r', events)
  const ofType = (wanted) => events.filter(({ type }) => type === wanted)
  const taken = [...ofType('heard'), ...ofType('dropped')].flatMap(({ task, messages }) =>
    messages.map((n) => `${task}#${n}`),
  )
  const waking = ofType('message').filter(({ delivery }) => delivery !== 'quiet')
  const notes = ofType('message').filter(({ text }) => text.startsWith('<note'))
  const turnedAway = ofType('said').filter(({ text }) => /send command.*is being stopped/.test(text))
  expect(notes.length + turnedAway.length).toBe(sent.length)
  expect(taken).toEqual(expect.arrayContaining(waking.map(({ task, n }) => `${task}#${n}`)))
  expect(ofType('message').filter(({ notice }) => notice)).toHaveLength(
    ofType('ended').filter(({ task }) => task !== 'r').length,
  )
  expect([run.unfinished, tasks.filter(({ status }) => status === 'failed'), w.model.refusals]).toEqual([0, [], []])
  for (const { transcript } of w.model.requests)
    expect(range(acts.length).filter((n) => occurrences(transcript, `<note ${n}>`) > 1)).toEqual([])
  await Promise.all([baton.close(), w.model.close()])
}

test('whenever people send, interrupt, cancel or pause, the run ends, and no message is lost or doubled', async () => {
  const acts = fc.array(act, { minLength: 4, maxLength: 14 })
  await fc.assert(fc.asyncProperty(acts, fc.constantFrom(1, 2, 16), fc.boolean(), fc.constantFrom(8000, 1e6), steer), {
    seed: 1,
    numRuns: 15,
    endOnFailure: true,
  })
})
