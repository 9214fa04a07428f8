import { expect, test } from 'vitest'
import { crashSweep } from '../../test/crash.ts'
import { needsSandbox } from '../../test/workspace.ts'
import { until } from '../../test/world.ts'
import { hang } from '../testing/index.ts'
import { CHECK, CLAIM, cast, FIX, goalWorld, inOrder, PROJECT, roundOf, update, verdict } from './roles.cases.ts'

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

test('a pause that a crash kept from being reported is not lifted by the restart', async () => {
  // The request of another agent stays in flight, and the run reports its pause only once that is answered.
  const isInFlight = () => w.asked('other').length
  const script = "await Promise.all([agent('Wait.'), goal('Add.', { plan: false, checks: ['false'], maxRounds: 1 })])"
  const roles = { worker: () => until(isInFlight).then(() => CLAIM), other: inOrder(hang()) }
  const w = await goalWorld(roles, { 'flow.js': script })
  const cli = w.spawn(['workflow', 'flow.js', '--id', 'g'])
  await until(async () => isInFlight() && (await w.fact())?.pause)
  await cli.kill()
  expect((await w.resume('g')).reason.code).toBe('round-limit')
  expect((await w.fact()).rounds).toBe(1)
  await w.resume('g')
  expect((await w.fact()).rounds).toBe(2)
})
