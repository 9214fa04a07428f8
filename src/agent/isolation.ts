import { BatonError } from '../kernel/errors.ts'
import type { Scope } from '../kernel/scope.ts'
import type { Outcome } from '../kernel/values.ts'
import type { Services } from './services.ts'
import type { AgentTask } from './spec.ts'

/** Refuses isolation where it cannot work, and otherwise gives the name for a new tree. */
export async function planWorktree(_services: Services, _caller: Scope): Promise<string> {
  throw new BatonError('unsupported', 'Worktrees are not supported yet.')
}

/** Called before each turn, and again after a crash. */
export async function enterWorktree(_task: AgentTask, _services: Services): Promise<void> {}

/** Called before each ending, and again after a crash. */
export async function leaveWorktree(_task: AgentTask, _services: Services, outcome: Outcome): Promise<Outcome> {
  return outcome
}
