// What a person wants to know of a task or a run, which is a little more than its status.
import type {} from '../../../agent/worktree-fact.ts'
import { hasEnded, type Status } from '../../../kernel/values.ts'
import { isLive, type RunSummary, type TaskSummary } from '../../../library/summary.ts'
import { GOAL_PHASES, verdictOf } from '../../../library/words.ts'

export type State = Status | 'asking' | 'queued' | 'replaced'

export function stateOf({ status, questions, replaced, startedAt }: TaskSummary): State {
  if (replaced) return 'replaced'
  if (questions?.length) return 'asking'
  return !hasEnded(status) && startedAt === undefined ? 'queued' : status
}

export const isUnderWay = ({ status, startedAt }: TaskSummary): boolean => !hasEnded(status) && startedAt !== undefined

export const hasChanges = ({ worktree, replaced }: TaskSummary): boolean => Boolean(worktree?.files) && !replaced

/** What it is doing, what it waits for, or why it ended as it did. */
export function doingOf(task: TaskSummary): string {
  const { status, activity, reason, questions, goal } = task
  const state = stateOf(task)
  if (state === 'asking') return questions?.[0]?.kind === 'approval' ? 'needs your approval' : 'needs your answer'
  if (state === 'failed' || state === 'cancelled') return reason?.message ?? state
  if (state === 'completed') return ''
  if (goal && isLive(status)) return goal.pause ? 'paused' : GOAL_PHASES[goal.phase]
  if (state === 'waiting') return `waiting for ${activity}`
  return state === 'running' ? (activity ?? '') : state
}

const PAUSES: Record<string, string> = {
  user: 'Paused',
  budget: 'Budget spent',
  'round-limit': 'At its limit',
  'no-progress': 'No progress',
  'back-off': 'Claims rejected',
  blocked: 'Blocked',
  infra: 'Cannot go on',
  'needs-input': 'Needs you',
}

const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1)

export const wordFor = (state: State): string => (state === 'asking' ? 'Needs you' : capitalised(state))

export function standingOf(run: RunSummary): { state: State; text: string } {
  const { status, reason, questions, agents, kind } = run
  const verdict = verdictOf(run)
  if (questions) return { state: 'asking', text: wordFor('asking') }
  if (verdict) return { state: status, text: verdict.verified ? 'Verified' : `${wordFor(status)}, not verified` }
  if (status === 'paused') return { state: status, text: PAUSES[reason?.code ?? ''] ?? wordFor(status) }
  if (status === 'completed' && kind === 'workflow' && agents.failed)
    return { state: 'failed', text: `Done, ${agents.failed} failed` }
  const state = status === 'waiting' ? 'queued' : status
  return { state, text: wordFor(state) }
}

/** It will go no further, or leaves something undone, until a person acts. */
export const needsPerson = ({ status, questions }: RunSummary): boolean =>
  questions > 0 || status === 'paused' || status === 'interrupted'

/** The page has a button for the command that a reason ends with. */
export const withoutCommand = (message: string): string => message.replace(/\s*To go on: baton resume .*$/, '')

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>()
  for (const item of items) {
    const key = keyOf(item)
    const group = groups.get(key) ?? []
    group.push(item)
    groups.set(key, group)
  }
  return groups
}

export function countStates(tasks: Iterable<TaskSummary>): Partial<Record<State, number>> {
  const counts: Partial<Record<State, number>> = {}
  for (const task of tasks) {
    const state = stateOf(task)
    if (state !== 'replaced') counts[state] = (counts[state] ?? 0) + 1
  }
  return counts
}
