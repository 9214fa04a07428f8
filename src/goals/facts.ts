// What a goal tells onlookers. Views import this file alone.
import { addUsage, NO_USAGE, type Pause, type Usage } from '../kernel/values.ts'

export const GOAL_ROLES = ['worker', 'planner', 'verifier', 'evaluator', 'strategist', 'summariser'] as const
export type GoalRole = (typeof GOAL_ROLES)[number]

export type GoalPhase =
  | 'starting' // noting the workspace as it is, and running the checks once
  | 'planning'
  | 'ready' // between two rounds
  | 'working'
  | 'checking' // protected files, then the checks
  | 'verifying'
  | 'closing'
  | 'complete'

export interface ChecklistItem {
  text: string
  done: boolean
}

/** One of Baton's own runs of a check. */
export interface CheckResult {
  command: string
  passed: boolean
  exitCode: number
  timedOut: boolean
  ms: number
  /** In a fact, only its end. */
  output: string
}

export interface Verdict {
  /** The verifier's task. */
  task: string
  verdict: 'pass' | 'fail' | 'unverifiable'
  evidence: string
  findings: string[]
}

/** Why a goal counts as complete. */
interface Evidence {
  /** The hash of the files that were checked and verified. */
  tree: string
  checks: Pick<CheckResult, 'command' | 'exitCode'>[]
  verdicts: Verdict[]
}

export interface GoalFact {
  revision: number
  objective: string
  phase: GoalPhase
  /** Why the goal itself has stopped. In a chat the run goes on meanwhile. */
  pause?: Pause
  criteria: string[]
  checklist: ChecklistItem[]
  /** How many rounds have begun, and the number of the last one that may. */
  rounds: number
  maxRounds: number
  /** Claims that were rejected since it started or was last resumed. */
  rejections: number
  /** What stands between the work and completion. */
  findings: string[]
  /** The last run of the checks, and the last verdicts. */
  checks: CheckResult[]
  verdicts: Verdict[]
  evidence?: Evidence
  /** As of the goal's last change. `spendByRole` gives it as of now. */
  spend: Spend
}

export type Spend = Partial<Record<GoalRole, Usage>>

/** A goal's value. */
export type GoalResult = { summary: string; rounds: number; verified: boolean }

declare module '../kernel/events.ts' {
  interface Facts {
    goal?: GoalFact
    /** On a goal's child. */
    goalRole?: GoalRole
  }
}

interface Spender {
  id: string
  parent: string | null
  usage: Usage
  goalRole?: GoalRole
}

/** What each role of a goal has spent, with all that it delegated. `tasks` has parents before their children. */
export function spendByRole(tasks: Iterable<Spender>, goal: string): Spend {
  const roles = new Map<string | null, GoalRole>()
  const spend: Spend = {}
  for (const { id, parent, usage, goalRole } of tasks) {
    const role = parent === goal ? goalRole : roles.get(parent)
    if (!role) continue
    roles.set(id, role)
    spend[role] = addUsage(spend[role] ?? NO_USAGE, usage)
  }
  return spend
}
