import { useMemo } from 'preact/hooks'
import { nowFor } from '../../library/states.ts'
import { isLive, type RunStatus, type TaskSummary } from '../../library/summary.ts'
import type { History } from '../history.ts'
import { thinned } from '../spending.ts'
import { type Clock, clockOf } from './model/clock.ts'
import { isUnderWay } from './model/states.ts'
import { type Loaded, request, useLoaded } from './server.ts'

const POLL_MS = 1000

/** A run as the views get it. A task that has not changed stays the same object, and so does the list of them. */
export interface RunView extends RunStatus {
  history?: History
  clock: Clock
}

async function caughtUp(id: string, last?: RunStatus): Promise<RunStatus> {
  if (!last) return request(`runs/${id}`)
  const working = isLive(last.status) ? last.tasks.filter(isUnderWay).map((task) => task.id) : []
  const next = await request<RunStatus>(`runs/${id}/changes`, { after: last.seq, status: last.status, working })
  if (next.createdAt !== last.createdAt) return caughtUp(id)
  return { ...next, tasks: merged(last.tasks, next.tasks) }
}

function merged(known: TaskSummary[], fresh: TaskSummary[]): TaskSummary[] {
  if (!fresh.length) return known
  const byId = new Map(known.map((task) => [task.id, task]))
  const changed = fresh.filter((task) => JSON.stringify(task) !== JSON.stringify(byId.get(task.id)))
  for (const task of changed) byId.set(task.id, task)
  return changed.length ? [...byId.values()] : known
}

async function extended(id: string, last?: History): Promise<History> {
  const more = await request<History>(`runs/${id}/history?after=${last?.seq ?? 0}`)
  if (!last) return more
  return {
    seq: more.seq,
    spending: thinned([...last.spending, ...more.spending]),
    shifts: [...last.shifts, ...more.shifts],
  }
}

export function useRun(id: string): Loaded<RunView> {
  const { value: run, error } = useLoaded<RunStatus>((last) => caughtUp(id, last), [], POLL_MS)
  // The history is asked for after the run, so that it does not hold up the first paint.
  const { value: history } = useLoaded<History | undefined>(async (last) => run && extended(id, last), [run?.seq])
  const until = run ? nowFor(run) : 0
  const clock = useMemo(() => clockOf(history?.shifts ?? [], run?.createdAt ?? 0, until), [history, until])
  return { value: run && { ...run, history, clock }, error }
}
