// What a person is told of a task or a run beyond its status, the same in a terminal and in a browser.
import type {} from '../agent/worktree-fact.ts'
import type { GoalFact, GoalPhase } from '../goals/facts.ts'
import { hasEnded, type Status } from '../kernel/values.ts'
import { isLive, isUnclaimed, type RunSummary, type TaskSummary } from './summary.ts'
import { plural } from './words.ts'

export type State = Status | 'asking' | 'queued' | 'replaced'

/** From this share of a budget on, what is spent is shown as a warning. */
export const NEARLY_SPENT = 0.8

export const isQueued = ({ status, startedAt }: TaskSummary): boolean => !hasEnded(status) && startedAt === undefined

export function stateOf(task: TaskSummary): State {
  if (task.replaced) return 'replaced'
  if (task.questions?.length) return 'asking'
  return isQueued(task) ? 'queued' : task.status
}

/** How many files a task has changed in a worktree that nobody has applied. */
export const filesLeft = ({ worktree }: TaskSummary): number =>
  worktree?.ref && worktree.applied !== worktree.result ? (worktree.files ?? 0) : 0

const GOAL_PHASES: Record<GoalPhase, string> = {
  starting: 'running the checks once',
  planning: 'planning',
  ready: 'between rounds',
  working: 'working',
  checking: 'running the checks',
  verifying: 'verifying',
  closing: 'summing up',
  complete: 'complete',
}

export function stageOf({ rounds, maxRounds, phase, pause }: GoalFact): string {
  const stage = pause ? `paused (${pause.code})` : GOAL_PHASES[phase]
  return rounds ? `round ${rounds} of ${maxRounds}, ${stage}` : stage
}

/** What a task is doing, what it waits for, or what came of it. */
export function doingOf(task: TaskSummary): string {
  const { status, activity, reason, questions, goal } = task
  const state = stateOf(task)
  if (state === 'asking') return questions?.[0]?.kind === 'approval' ? 'needs your approval' : 'needs your answer'
  if (state === 'failed' || state === 'cancelled') return reason?.message ?? state
  if (state === 'completed') return filesLeft(task) ? `${plural(filesLeft(task), 'file')} changed in its worktree` : ''
  if (state === 'replaced') return state
  if (goal && isLive(status)) return stageOf(goal)
  if (status === 'waiting') return `waiting for ${activity}`
  if (status === 'running') return activity ?? ''
  return state === 'queued' ? 'not begun' : state
}

/** The time that a run's clocks show: they stand still while nobody works on it. */
export const nowFor = (run: RunSummary): number =>
  isLive(run.status) && !isUnclaimed(run) ? Date.now() : run.updatedAt

/** How long a run has had an owner at work, up to now. */
export const workingMs = (run: RunSummary): number => run.liveMs + nowFor(run) - run.updatedAt
