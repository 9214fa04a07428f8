import type { History } from '../agent/spec.ts'
import type { Task } from '../kernel/task.ts'
import type { GoalRole } from './facts.ts'

export const UPDATE_GOAL = 'update_goal'

/** The terms that nothing changes once a goal exists. Only its objective can be edited, and that is in its state. */
export interface GoalSpec {
  objective: string
  checks: string[]
  /** Globs, relative to the working folder. One that starts with `!` makes an exception. */
  protect: string[]
  verifiers: number
  plan: boolean
  /** From the start, and again from each resume. */
  maxRounds: number
  budgetTokens?: number
  /** Definitions are files, which the worker may be able to write, so each role keeps the persona that it had. */
  personas: Partial<Record<GoalRole, string>>
  /** The conversation in which the goal was set. Its worker carries that on. */
  fork?: History
}

export type GoalTask = Task<GoalSpec>
