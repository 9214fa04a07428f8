// How the page sorts, counts and titles tasks and runs. What it shares with the terminal is in library/states.ts.
import { hasEnded } from '../../../kernel/values.ts'
import { type State, stateOf } from '../../../library/states.ts'
import type { RunSummary, TaskSummary } from '../../../library/summary.ts'
import { verdictOf } from '../../../library/words.ts'

export const isUnderWay = ({ status, startedAt }: TaskSummary): boolean => !hasEnded(status) && startedAt !== undefined

export const hasChanges = ({ worktree, replaced }: TaskSummary): boolean => Boolean(worktree?.files) && !replaced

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

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1)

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
