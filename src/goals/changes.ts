// All that can happen to a goal, as a pure function from one snapshot to the next.
import { BatonError } from '../kernel/errors.ts'
import type { Pause } from '../kernel/values.ts'
import type { CheckResult, Verdict } from './facts.ts'
import type { GoalSpec } from './spec.ts'
import { admit, type Claim, findingsOf, type Goal, NO_COUNTS, rulingOf, same } from './state.ts'

/** What only a person may ask for. */
export type Order =
  { type: 'edit'; objective: string; revision?: number } | { type: 'pause'; reason: Pause } | { type: 'resume' }

/** What the worker says. `round` is the revision of the round that it is answering. */
export type Report =
  { type: 'tick'; round?: number; items?: number[] } | { type: 'claim'; round?: number; claim: Claim }

/** What Baton found at the end of a round. With a `tree`, the claim goes on to the verifiers. */
export type Inspection = Partial<
  Pick<Goal, 'claim' | 'hint' | 'tampered' | 'checks' | 'drifted' | 'tree' | 'fingerprint'>
>

export type GoalChange =
  | Order
  | Report
  | { type: 'started'; checks: CheckResult[]; fingerprint: string }
  | { type: 'planned'; criteria: string[]; checklist: string[] }
  /** With `instead`, the new round takes the number of the last one, which no worker heard of. */
  | { type: 'round'; worker: string; advice?: string; instead?: boolean }
  | { type: 'worked' }
  | { type: 'inspected'; changedFiles: boolean; found: Inspection }
  | { type: 'judged'; verdicts: Verdict[]; giveUpAt: number }
  | { type: 'voided'; tampered: string[]; drifted: string[] }
  | { type: 'completed'; summary: string }
  | { type: 'reopened' }
  /** Baton stops the goal. With `abandon` the round is over; without, its phase goes on after a resume. */
  | { type: 'halted'; reason: Pause; abandon?: boolean }

/** The snapshot that follows from a change. Throws if the change is stale or illegal. */
export function apply(goal: Goal, change: GoalChange, spec: GoalSpec): Goal {
  const revision = goal.revision + 1
  const next = { ...goal, ...effectOf(goal, change, spec), revision }
  if (next.phase !== goal.phase) next.since = revision
  if (goal.phase === 'checking' || goal.phase === 'verifying' || goal.phase === 'closing') {
    // No two panels word their findings alike, so only the first panel's findings count as progress.
    if (change.type !== 'judged' || !goal.objections) next.moved ||= !same(findingsOf(next), findingsOf(goal))
    if (next.phase === 'ready') next.counts = { ...next.counts, idle: next.moved ? 0 : goal.counts.idle + 1 }
  }
  return admit(goal, next, spec)
}

function effectOf(goal: Goal, change: GoalChange, spec: GoalSpec): Partial<Goal> {
  switch (change.type) {
    case 'edit':
    case 'pause':
    case 'resume':
      if (goal.phase === 'complete') throw new BatonError('invalid', 'The goal is complete. Set a new one.')
      return { ...obey(goal, change, spec), orderedAt: goal.revision + 1 }
    case 'tick':
    case 'claim':
      if (goal.phase !== 'working' || change.round !== goal.round?.revision)
        throw new BatonError('invalid', 'The round that this answers is over. End your turn: the next round follows.')
      return change.type === 'claim' ? { claim: change.claim } : tick(goal, change.items)
    case 'started':
      return { phase: 'planning', checks: change.checks, fingerprint: change.fingerprint }
    case 'planned':
      return {
        phase: 'ready',
        criteria: change.criteria,
        checklist: change.checklist.map((text) => ({ text, done: false })),
      }
    case 'round': {
      const round = { revision: goal.revision + 1, worker: change.worker }
      const fresh = { moved: false, claim: undefined, tree: undefined }
      const count = change.instead ? { lastRound: goal.lastRound - 1 } : { rounds: goal.rounds + 1 }
      return { phase: 'working', ...count, round, advice: change.advice, ...fresh }
    }
    case 'worked':
      return { phase: 'checking' }
    case 'inspected':
      return inspect(goal, change.found, change.changedFiles)
    case 'judged':
      return judge(goal, change.verdicts, change.giveUpAt, spec)
    case 'voided':
      return { ...rejection(goal), tampered: change.tampered, drifted: change.drifted }
    case 'completed':
      return { phase: 'complete', summary: change.summary }
    case 'reopened':
      return { phase: 'working', summary: undefined }
    case 'halted':
      return { pause: change.reason, ...(change.abandon && { phase: 'ready' }) }
  }
}

function obey(goal: Goal, order: Order, spec: GoalSpec): Partial<Goal> {
  const afresh = { counts: NO_COUNTS, lastRound: goal.rounds + spec.maxRounds, advice: undefined }
  if (order.type === 'pause') {
    if (goal.pause) throw new BatonError('invalid', 'The goal is paused already.')
    return { pause: order.reason }
  }
  if (order.type === 'resume') {
    if (!goal.pause) throw new BatonError('invalid', 'The goal is not paused.')
    return { ...afresh, pause: undefined, resumes: goal.resumes + 1 }
  }
  const { objective, revision = goal.revision } = order
  if (revision !== goal.revision)
    throw new BatonError('invalid', `Revision ${revision} is stale. Look at the goal again, and quote what it shows.`)
  if (goal.phase === 'starting') return { objective }
  // Nothing that was planned, claimed or ruled for the old objective holds for the new one.
  const unjudged = { claim: undefined, tree: undefined, verdicts: [], objections: undefined, hint: undefined }
  return { ...afresh, ...unjudged, objective, phase: 'planning', since: goal.revision + 1, criteria: [], checklist: [] }
}

/** Items are numbered from 1. With none named, it is the first open one. */
function tick({ checklist }: Goal, items = [checklist.findIndex(({ done }) => !done) + 1]): Partial<Goal> {
  if (!checklist.length) throw new BatonError('invalid', 'This goal has no checklist.')
  if (items.some((item) => !checklist[item - 1]))
    throw new BatonError('invalid', `No such item is open. They are numbered from 1 to ${checklist.length}.`)
  return { checklist: checklist.map((item, index) => (items.includes(index + 1) ? { ...item, done: true } : item)) }
}

function rejection({ counts }: Goal) {
  return { phase: 'ready', counts: { ...counts, blocked: 0, rejections: counts.rejections + 1 } } as const
}

function inspect(goal: Goal, found: Inspection, changedFiles: boolean): Partial<Goal> {
  const { claim = goal.claim, tree } = found
  const counts = { ...goal.counts, blocked: claim?.kind === 'blocked' ? goal.counts.blocked + 1 : 0 }
  const seen = { hint: undefined, drifted: [], ...found, claim, tree, moved: goal.moved || changedFiles }
  if (tree !== undefined) return { ...seen, counts, phase: 'verifying', verdicts: [] }
  return { ...seen, ...(claim?.kind === 'complete' ? rejection(goal) : { counts, phase: 'ready' }) }
}

/** `closing` follows a pass, a confirmed blocker, or the last of `giveUpAt` panels in a row that could not tell. */
function judge(goal: Goal, verdicts: Verdict[], giveUpAt: number, spec: GoalSpec): Partial<Goal> {
  const { claim, tree = '' } = goal
  const ruling = rulingOf(verdicts, panelSize(goal, spec))
  const unverifiable = ruling === 'unverifiable' ? goal.counts.unverifiable + 1 : 0
  if (ruling === 'pass') {
    const objections = claim?.kind === 'complete' ? undefined : goal.objections
    return { phase: 'closing', verdicts, objections, counts: { ...goal.counts, unverifiable } }
  }
  const findings = verdicts
    .filter(({ verdict }) => verdict !== 'pass')
    .flatMap(({ findings, evidence }) => (findings.length ? findings : [evidence]))
  const { phase, counts } = rejection(goal)
  return {
    phase: unverifiable >= giveUpAt ? 'closing' : phase,
    counts: { ...counts, unverifiable },
    verdicts,
    objections: { tree, findings: [...new Set(findings)] },
  }
}

/** One verifier is enough to confirm a blocker: a wrong yes only pauses the goal. */
export const panelSize = ({ claim }: Goal, { verifiers }: GoalSpec): number =>
  claim?.kind === 'blocked' ? Math.min(verifiers, 1) : verifiers
