import fc from 'fast-check'
import { expect, test } from 'vitest'
import { background, cast, subagent } from '../../test/cast.ts'
import { crashing, crashSweep } from '../../test/crash.ts'
import { occurrences, world } from '../../test/world.ts'
import { flatten, Transcript } from '../agent/transcript.ts'
import { hang, toolCall } from '../testing/index.ts'

const start = (baton, options) => baton.run('root', options)
const read = toolCall('read', { path: 'README.md' })
const tally = ({ transcript }) =>
  transcript
    .match(/<<.*?>>/g)
    ?.sort()
    .join(' ') ?? 'nothing'

test('a crash at any commit loses no background child, report or result', async () => {
  const root = [[background('child a'), background('child b')], tally]
  const child = [({ prompt }) => toolCall('report', { message: `<<from ${prompt}>>` }), ({ prompt }) => `<<${prompt}>>`]
  const { result } = await crashSweep({ script: cast({ root, child }), start })
  expect(result).toBe('<<child a>> <<child b>> <<from child a>> <<from child b>>')
})

test('a crash at any commit repeats no follow-up, and no result that was collected', async () => {
  // Results are logged in order, so behind a wait a call takes effect some commits before its result is stored.
  const followUp = [
    subagent('other'),
    toolCall('send_message', { id: 'sweep.1', message: 'Again.' }),
    toolCall('task_output', { ids: ['sweep.1'], wait: 'all' }),
  ]
  const root = [subagent('child'), followUp, tally]
  const { result } = await crashSweep({ script: cast({ root, child: ({ step }) => `<<${step}>>` }), start })
  expect(result).toBe('<<0>> <<1>>')
})

test('a crash at any commit never lets a stop fall on the work that was given after it', async () => {
  const restart = [
    subagent('other'),
    toolCall('task_stop', { id: 'sweep.1' }),
    toolCall('send_message', { id: 'sweep.1', message: 'Start over.' }),
  ]
  const child = ({ transcript }) => (transcript.includes('Start over.') ? '<<again>>' : hang())
  const script = cast({ root: [background('child'), restart, tally], other: [read, read, 'ok'], child })
  let crashed = true
  for (let commits = 0; crashed; commits++) {
    const w = await world(script, {}, { git: false })
    crashed = await (await crashing(w, commits))((baton) => start(baton, { id: 'sweep' }))
    expect((await w.resume('sweep')).result).toBe('<<again>>')
  }
})

const target = fc.integer({ min: 1, max: 4 })
const action = fc.oneof(
  fc.record({
    tool: fc.constant('subagent'),
    background: fc.boolean(),
    role: fc.constantFrom('quiet', 'talker', 'boss'),
  }),
  fc.record({ tool: fc.constant('send_message'), target, steer: fc.boolean() }),
  fc.record({ tool: fc.constant('task_stop'), target, turn_only: fc.boolean() }),
  fc.record({ tool: fc.constant('task_output'), target, wait: fc.constantFrom('all', undefined) }),
)
const replies = fc.array(fc.array(action, { minLength: 1, maxLength: 4 }), { minLength: 2, maxLength: 4 })
const crashes = fc.array(
  fc.record({ commits: fc.nat(16), person: fc.constantFrom('send', 'send', 'interrupt', 'cancel'), target: fc.nat(4) }),
  { minLength: 1, maxLength: 3 },
)

/** Every message and every answer is a token that no other has. */
function scriptOf(plan) {
  const calls = plan.map((reply, step) =>
    reply.map(({ tool, target, role, ...input }, index) => {
      const [id, name] = [`p.${target}`, `${step}-${index}`]
      return toolCall(tool, { ...input, id, ids: [id], prompt: `${role} ${name}`, message: `<<sent ${name}>>` })
    }),
  )
  const answer = ({ prompt, messages }) => `<<answer ${prompt.split('\n')[0]} ${messages.length}>>`
  const report = ({ prompt }) => toolCall('report', { message: `<<report ${prompt.split('\n')[0]}>>` })
  const delegate = ({ prompt }) => background(`talker under ${prompt.split('\n')[0]}`)
  const behindWait = (reply, step) => (step % 2 ? reply : [subagent(`talker ahead ${step}`), ...reply])
  const opening = [background('talker first'), background('boss first')]
  return cast({
    root: [opening, ...calls.map(behindWait), answer],
    quiet: answer,
    talker: [report, answer],
    boss: [delegate, answer],
  })
}

function expectHeardOnce(log) {
  const transcript = new Transcript(log)
  for (const event of log) transcript.apply(event)
  const told = transcript.messages.filter(({ role }) => role !== 'assistant')
  const lastStop = log.findLast(({ type }) => type === 'stopping')?.n ?? 0

  for (const { n, text, notice, delivery } of log.filter(({ type }) => type === 'message')) {
    const token = notice ? notice.outcome.status === 'completed' && notice.outcome.value : /<<.*>>/.exec(text)?.[0]
    if (!token) continue
    const hearings = told.flatMap((message) => Array(occurrences(flatten(message), token)).fill(message.role))
    // A model may ask again for a result that it has heard, but is never told one that it has.
    expect(hearings.slice(1), token).not.toContain('user')
    if (!notice) expect(hearings, token).not.toContain('tool')
    // A full stop empties the inbox, and is not woken by what it causes.
    if (n > lastStop && delivery !== 'quiet') expect(hearings.length, token).toBeGreaterThan(0)
  }
}

test('over random spawns, sends, stops and crashes, every accepted message is heard exactly once', async () => {
  const seen = { crashes: 0, sent: 0, stops: 0 }
  const property = fc.asyncProperty(replies, crashes, async (plan, schedule) => {
    const w = await world(scriptOf(plan), {}, { git: false })
    const accepted = []
    for (const [index, { commits, person, target }] of schedule.entries()) {
      const begin = (baton) => (index ? baton.resume('p') : start(baton, { id: 'p' }))
      if (await (await crashing(w, commits))(begin)) seen.crashes++
      const { tasks } = await w.baton.status('p')
      const { id, status } = tasks[target % tasks.length]
      if (person !== 'send') await w.baton[person](id)
      else if (status !== 'stopping') await w.baton.send(id, accepted[accepted.push(`<<person ${index}>>`) - 1])
    }
    expect(['completed', 'cancelled']).toContain((await w.resume('p')).status)

    const events = await w.events('p')
    const acknowledged = events.filter(({ type, text }) => type === 'agent.result' && text.startsWith('Sent to'))
    const tokens = events.flatMap(({ type, text }) => (type === 'message' && text.startsWith('<<') ? [text] : []))
    expect(tokens).toEqual([...new Set(tokens)])
    expect(tokens).toEqual(expect.arrayContaining(accepted))
    expect(tokens.filter((token) => token.startsWith('<<sent')).length).toBeGreaterThanOrEqual(acknowledged.length)
    for (const { id, parent } of (await w.baton.status('p')).tasks) {
      const log = events.filter(({ task }) => task === id)
      const notices = events.filter(({ task, notice }) => task === parent && notice?.task === id)
      if (parent)
        expect(notices.map(({ notice }) => notice.ending)).toEqual(
          log.flatMap(({ type, n }) => (type === 'ended' ? [n] : [])),
        )
      expectHeardOnce(log)
    }
    expect(w.model.refusals).toEqual([])
    seen.sent += acknowledged.length
    seen.stops += events.filter(({ type }) => type === 'stopping').length
    await w.baton.close()
    await w.model.close()
  })
  await fc.assert(property, { seed: 3, numRuns: 25, endOnFailure: true })
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(10)
})
