// A goal's state, and the reducer that folds it from whole snapshots. Nothing here does I/O.
import { BatonError } from '../kernel/errors.ts'
import type { Pause } from '../kernel/values.ts'
import type { ChecklistItem, CheckResult, GoalPhase, Verdict } from './facts.ts'
import type { GoalSpec } from './spec.ts'

export interface Claim {
  kind: 'complete' | 'blocked'
  summary: string
}

/** What the stops count. A person's resume or edit sets them all to zero. */
export interface Counts {
  rejections: number
  /** Rounds in a row that made no progress. */
  idle: number
  /** Rounds in a row in which the worker claimed a blocker. */
  blocked: number
  /** Panels in a row that could not tell. */
  unverifiable: number
}

export interface Goal {
  revision: number
  /** The revision of a person's last change. */
  orderedAt: number
  objective: string
  phase: GoalPhase
  /** The revision at which the phase began. Helpers are keyed by it, so none ever answers for another phase. */
  since: number
  pause?: Pause
  resumes: number
  criteria: string[]
  checklist: ChecklistItem[]

  rounds: number
  lastRound: number
  /** The latest round: the revision that a claim must carry, and the key of its worker. */
  round?: { revision: number; worker: string }
  /** Whether the latest round has changed the workspace or the findings. */
  moved: boolean
  /** The snapshot of the workspace as Baton last left it. */
  fingerprint?: string
  counts: Counts

  claim?: Claim
  /** The snapshot that the claim is judged on. */
  tree?: string
  /** How protected files differ from what they were. */
  tampered: string[]
  checks: CheckResult[]
  /** Files that changed while they were being judged. */
  drifted: string[]
  verdicts: Verdict[]
  /** What the last panel held against the work, and the snapshot that it saw. */
  objections?: { tree: string; findings: string[] }
  /** The evaluator's next step, and the strategist's note, which is empty if it failed. */
  hint?: string
  advice?: string
  summary?: string
}

export const NO_COUNTS: Counts = { rejections: 0, idle: 0, blocked: 0, unverifiable: 0 }

export function firstGoal({ objective, maxRounds }: GoalSpec): Goal {
  return {
    revision: 1,
    orderedAt: 1,
    objective,
    phase: 'starting',
    since: 1,
    resumes: 0,
    criteria: [],
    checklist: [],
    rounds: 0,
    lastRound: maxRounds,
    moved: false,
    counts: NO_COUNTS,
    tampered: [],
    checks: [],
    drifted: [],
    verdicts: [],
  }
}

/** An edit leads back to `planning`, and a message after the verdict back to `working`. */
const NEXT_PHASES: Record<GoalPhase, GoalPhase[]> = {
  starting: ['planning'],
  planning: ['ready'],
  ready: ['working', 'planning'],
  working: ['checking', 'ready', 'planning'],
  checking: ['verifying', 'ready', 'planning'],
  verifying: ['closing', 'ready', 'planning'],
  closing: ['complete', 'ready', 'working', 'planning'],
  complete: ['working'],
}

/** The reducer. It gives the snapshot back, or refuses it: whatever wrote it, no goal completes without its proof. */
export function admit(goal: Goal, next: Goal, spec: GoalSpec): Goal {
  const fault = faultIn(goal, next, spec)
  if (fault) throw new BatonError('invalid', `The goal cannot change in that way: ${fault}.`)
  return next
}

function faultIn(goal: Goal, next: Goal, spec: GoalSpec): string | undefined {
  const ordered = next.orderedAt === next.revision
  const moves = next.phase !== goal.phase
  if (next.revision !== goal.revision + 1) return `revision ${next.revision} does not follow ${goal.revision}`
  if (moves && !NEXT_PHASES[goal.phase].includes(next.phase)) return `${goal.phase} does not lead to ${next.phase}`
  if (goal.pause && !ordered) return 'it is paused'
  if (!ordered && (next.objective !== goal.objective || next.lastRound > goal.lastRound))
    return 'only a person changes its terms'
  if (!ordered && goal.phase !== 'planning' && !same(next.criteria, goal.criteria)) return 'its criteria are frozen'
  // Every round uses up one of those that are left, also one that takes the number of another.
  const used = ordered ? next.rounds - goal.rounds : roundsLeft(goal) - roundsLeft(next)
  if (used !== (goal.phase === 'ready' && next.phase === 'working' ? 1 : 0)) return 'its rounds are miscounted'
  if (next.rounds > next.lastRound) return 'it has no round left'
  if (next.phase === 'complete' && !isProven(next, spec)) return 'its completion is not proven'
  return undefined
}

const roundsLeft = ({ rounds, lastRound }: Goal) => lastRound - rounds

export const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b)

/** Whether the claim of completion has passed everything that the goal's terms ask for. */
export function isProven({ claim, tree, tampered, drifted, checks, verdicts }: Goal, spec: GoalSpec): boolean {
  const passed = checks.filter((check) => check.passed).map(({ command }) => command)
  return (
    claim?.kind === 'complete' &&
    tree !== undefined &&
    tampered.length + drifted.length === 0 &&
    same(passed, spec.checks) &&
    rulingOf(verdicts, spec.verifiers) === 'pass'
  )
}

/** Whether a proven goal had any check or verifier to pass. */
export const isVerified = ({ checks, verdicts }: Goal): boolean => checks.length + verdicts.length > 0

/** The first verifier must pass, and then more than half of the rest. */
export function rulingOf(verdicts: readonly Verdict[], size: number): Verdict['verdict'] {
  const [first, ...rest] = verdicts.map(({ verdict }) => verdict)
  if (size === 0) return 'pass'
  if (first !== 'pass') return first ?? 'unverifiable'
  if (size === 1 || rest.filter((verdict) => verdict === 'pass').length > (size - 1) / 2) return 'pass'
  return rest.includes('fail') ? 'fail' : 'unverifiable'
}

export const howItEnded = ({ timedOut, exitCode }: CheckResult): string =>
  timedOut ? 'timed out' : `exit code ${exitCode}`

/** What stands between the work and completion. It leaves out a check's output, which timings change on every run. */
export function findingsOf({ tampered, checks, drifted, objections }: Goal): string[] {
  // While a protected file is changed the checks are not run, so their last result is out of date.
  const failed = tampered.length ? [] : checks.filter(({ passed }) => !passed)
  return [
    ...tampered.map((change) => `A protected file was ${change}`),
    ...failed.map((check) => `The check ${JSON.stringify(check.command)} failed (${howItEnded(check)})`),
    ...drifted.map((file) => `A file changed while the work was being verified: ${file}`),
    ...(objections?.findings ?? []),
  ]
}
