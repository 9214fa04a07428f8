import { expect, test } from 'vitest'
import { crashing, crashSweep } from '../../test/crash.ts'
import { needsSandbox } from '../../test/workspace.ts'
import { CHECK, CLAIM, cast, FIX, goalWorld, PROJECT, roundOf, update, verdict } from './roles.cases.ts'

needsSandbox()

const SLOW = { timeout: 300_000 }
const goalIn = async (w) => {
  const { rounds, criteria, checklist, rejections, evidence } = (await w.baton.goalOf('sweep').show()).goal
  return { rounds, criteria, checklist, rejections, tree: evidence.tree, verdicts: evidence.verdicts.length }
}
// The worker writes nothing, because a write that a crash cuts off is rightly not made again.
const files = { ...PROJECT, 'sum.sh': FIX.input.content }

test('a crash at any commit of planning, rounds or verification changes nothing', SLOW, async () => {
  const { result, observed } = await crashSweep({
    files,
    script: cast({
      worker: (request) => (roundOf(request) === 1 ? [update('progress', { done: [1] }), CLAIM] : CLAIM),
      verifier: ({ prompt }) => (prompt.includes('No docs.') ? verdict('pass') : verdict('fail', 'No docs.')),
    }),
    start: (baton, options) => baton.goal('Add.', { ...options, checks: [CHECK], protect: ['test'], verifiers: 2 }),
    observe: goalIn,
  })
  expect(result).toEqual({ summary: 'The closing message.', rounds: 2, verified: true })
  expect(observed).toMatchObject({ rejections: 1, verdicts: 2 })
})

test('a pause that a crash kept from being reported is not lifted by the restart', SLOW, async () => {
  const options = { id: 'g', plan: false, verifiers: 0, checks: ['false'], maxRounds: 1 }
  for (let commits = 0; ; commits++) {
    const w = await goalWorld({ worker: () => CLAIM }, {}, { git: false })
    if (!(await (await crashing(w, commits))((baton) => baton.goal('Add.', options)))) return
    expect((await w.resume('g')).reason.code).toBe('round-limit')
    expect((await w.fact()).rounds).toBe(1)
  }
})
