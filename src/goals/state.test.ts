import fc from 'fast-check'
import { expect, test } from 'vitest'
import { BatonError } from '../kernel/errors.ts'
import { apply } from './changes.ts'
import { admit, firstGoal, rulingOf } from './state.ts'

const spec = { objective: 'Add.', checks: ['test'], protect: [], verifiers: 3, plan: true, maxRounds: 3, personas: {} }
const check = (passed) => ({ command: 'test', passed, exitCode: passed ? 0 : 1, timedOut: false, output: '' })
const verdicts = (...all) => all.map((verdict) => ({ task: 'v', verdict, evidence: 'Seen.', findings: [] }))
const reason = { code: 'user', message: 'Paused.' }
const claim = { kind: 'complete', summary: 'Done.' }
const after = (...changes) => changes.reduce((goal, change) => apply(goal, change, spec), firstGoal(spec))

const TO_WORKING = [
  { type: 'started', checks: [check(false)], fingerprint: 'a' },
  { type: 'planned', criteria: ['It adds'], checklist: ['One', 'Two'] },
  { type: 'round', worker: 'w' },
]
const TO_CLOSING = [
  ...TO_WORKING,
  { type: 'claim', round: 4, claim },
  { type: 'worked' },
  { type: 'inspected', changedFiles: true, found: { checks: [check(true)], tree: 'b' } },
  { type: 'judged', verdicts: verdicts('pass', 'pass', 'pass'), giveUpAt: 2 },
]

const often = (usual, rare) => fc.oneof({ arbitrary: fc.constant(usual), weight: 4 }, fc.constantFrom(...rare))
const change = (type, parts) => fc.record({ type: fc.constant(type), ...parts })
const FITTING = {
  starting: fc.constant(TO_WORKING[0]),
  planning: fc.constant(TO_WORKING[1]),
  ready: fc.constant(TO_WORKING[2]),
  working: fc.oneof(
    change('claim', { claim: often(claim, [{ ...claim, kind: 'blocked' }]), lag: often(0, [1]) }),
    often({ type: 'worked' }, [{ type: 'tick' }]),
  ),
  checking: change('inspected', {
    changedFiles: fc.boolean(),
    found: fc.record({
      checks: often([check(true)], [[check(false)], []]),
      tampered: often([], [['changed: t']]),
      drifted: fc.constant([]),
      tree: often('b', [undefined]),
    }),
  }),
  verifying: change('judged', {
    giveUpAt: fc.constant(1),
    verdicts: fc
      .array(often('pass', ['fail', 'unverifiable']), { minLength: 2, maxLength: 3 })
      .map((all) => verdicts(...all)),
  }),
  closing: often({ type: 'completed', summary: '' }, [{ type: 'voided', tampered: [], drifted: ['f'] }]),
  complete: fc.constant({ type: 'reopened' }),
}
const anyChange = fc.oneof(
  ...Object.values(FITTING),
  fc.constant({ type: 'resume' }),
  fc.constantFrom({ type: 'edit', objective: 'Other.' }, { type: 'pause', reason }, { type: 'halted', reason }),
)
/** Mostly a change that fits the phase, so that a walk gets far, and otherwise any at all. */
const step = fc.record({ fitting: fc.record(FITTING), any: fc.option(anyChange, { freq: 2, nil: undefined }) })

test('whatever is attempted in whatever order, a goal keeps its rules and completes only with its proof', () => {
  let completions = 0
  const property = fc.property(fc.array(step, { minLength: 60, maxLength: 60 }), (steps) => {
    let goal = firstGoal(spec)
    for (const { fitting, any } of steps) {
      const { lag = 0, ...change } = any ?? fitting[goal.phase]
      const before = JSON.stringify(goal)
      let next
      try {
        next = apply(goal, { ...change, round: (goal.round?.revision ?? 0) - lag }, spec)
      } catch (error) {
        if (!(error instanceof BatonError)) throw error
      }
      if (JSON.stringify(goal) !== before) return false
      if (!next) continue
      const byPerson = ['edit', 'pause', 'resume'].includes(change.type)
      expect(next.revision).toBe(goal.revision + 1)
      expect(admit(JSON.parse(before), JSON.parse(JSON.stringify(next)), spec)).toEqual(next)
      expect(lag).toBe(0)
      expect(next.rounds).toBeLessThanOrEqual(next.lastRound)
      if (goal.pause) expect(byPerson).toBe(true)
      if (goal.phase !== 'planning' && change.type !== 'edit') expect(next.criteria).toEqual(goal.criteria)
      if (next.phase === 'complete') {
        completions++
        expect(next).toMatchObject({ claim: { kind: 'complete' }, tree: 'b', tampered: [], checks: [check(true)] })
        expect(next.verdicts).toEqual(verdicts('pass', 'pass', 'pass'))
      }
      goal = next
    }
  })
  fc.assert(property, { seed: 20_251, numRuns: 300 })
  expect(completions).toBeGreaterThan(10)
})

test('a snapshot is refused if it skips a revision, a phase or its proof', () => {
  const working = after(...TO_WORKING)
  const next = (goal, more) => () => admit(goal, { ...goal, revision: goal.revision + 1, ...more }, spec)
  expect(next(working, { revision: 4 })).toThrow('revision 4 does not follow 4')
  expect(next(working, { phase: 'complete' })).toThrow('working does not lead to complete')
  expect(next(working, { criteria: [] })).toThrow('frozen')
  expect(next(working, { objective: 'Less.' })).toThrow('only a person')
  const closing = after(...TO_CLOSING)
  expect(next(closing, { phase: 'complete' })).not.toThrow()
  for (const lacking of [
    { checks: [] },
    { verdicts: [] },
    { tree: undefined },
    { drifted: ['f'] },
    { claim: undefined },
  ])
    expect(next(closing, { phase: 'complete', ...lacking })).toThrow('not proven')
})

test('a claim from before an edit is refused, also once the next round is open', () => {
  const edited = [...TO_WORKING, { type: 'edit', objective: 'Multiply.' }]
  expect(() => after(...edited, { type: 'claim', round: 4, claim })).toThrow('is over')
  expect(() => after(...edited, ...TO_WORKING.slice(1), { type: 'claim', round: 4, claim })).toThrow('is over')
})

test('an edit that quotes any revision but the last is refused', () => {
  const edit = (revision) => ({ type: 'edit', objective: 'Multiply.', revision })
  expect(after(...TO_WORKING, edit(4)).objective).toBe('Multiply.')
  expect(() => after(...TO_WORKING, edit(3))).toThrow('stale')
  expect(() => after(...TO_WORKING, edit(4), edit(4))).toThrow('stale')
  expect(() => after(...TO_WORKING, edit(99))).toThrow('stale')
})

test('an edit voids the verdicts on the old objective', () => {
  const goal = after(...TO_CLOSING, { type: 'edit', objective: 'Multiply.' })
  expect(goal).toMatchObject({ phase: 'planning', verdicts: [], claim: undefined, criteria: [] })
})

test.each([
  [['pass'], 1, 'pass'],
  [['fail', 'pass', 'pass'], 3, 'fail'],
  [['pass', 'pass', 'fail'], 3, 'fail'],
  [['pass', 'pass', 'unverifiable'], 3, 'unverifiable'],
  [['pass'], 3, 'unverifiable'],
  [['pass', 'pass', 'pass', 'fail'], 4, 'pass'],
  [['pass', 'pass', 'pass', 'fail', 'fail'], 5, 'fail'],
])('the first verifier must pass, and more than half of the rest: %j of %i is %s', (given, size, ruling) => {
  expect(rulingOf(verdicts(...given), size)).toBe(ruling)
})
