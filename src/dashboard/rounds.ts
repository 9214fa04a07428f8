import type { CheckResult, Verdict } from '../goals/facts.ts'
import type {} from '../goals/record.ts'
import type { Claim } from '../goals/state.ts'
import type { Baton } from '../library/baton.ts'
import { runOf } from '../library/inspect.ts'

/** One round of a goal, as far as it has come. */
export interface Round {
  number: number
  at: number
  claim?: Claim
  checks: CheckResult[]
  verdicts: Verdict[]
  /** What stood against the work when the round was over. */
  findings: string[]
  outcome: 'open' | 'unclaimed' | 'rejected' | 'accepted'
}

/** A goal's fact holds only its present state, so the earlier rounds are read from its log. */
export async function roundsOf(baton: Baton, task: string): Promise<Round[]> {
  const rounds: Round[] = []
  let checked = false
  let ended = false
  for await (const event of baton.events(runOf(task), { task })) {
    const round = rounds.at(-1)
    if (event.type === 'goal.checked') checked = true
    // Each change of state is followed by its fact, which has the findings in words.
    if (event.type === 'noted' && round && ended) round.findings = event.facts.goal?.findings ?? []
    if (event.type !== 'goal.state') continue
    const { goal, cause } = event
    ended = false
    if (cause === 'round') {
      checked = false
      rounds.push({ number: goal.rounds, at: event.at, checks: [], verdicts: [], findings: [], outcome: 'open' })
    } else if (round?.outcome === 'open') {
      round.claim = goal.claim
      if (cause === 'inspected' && checked) round.checks = goal.checks
      if (cause === 'judged') round.verdicts = goal.verdicts
      ended = goal.phase === 'ready' || goal.phase === 'planning'
      if (ended) round.outcome = goal.claim?.kind === 'complete' ? 'rejected' : 'unclaimed'
      if (goal.phase === 'complete') round.outcome = 'accepted'
    }
  }
  return rounds
}
