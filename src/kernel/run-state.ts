import type { Event } from './events.ts'
import type { Settings } from './settings.ts'
import type { TaskRecord } from './task-state.ts'
import { addUsage, hasEnded, NO_USAGE, type Outcome, type Pause, type Usage } from './values.ts'

export interface Tally {
  total: number
  completed: number
  failed: number
}

/** The fold of a whole run: all that a list of runs shows, and all that its budget is checked against. */
export interface RunRecord {
  id: string
  /** The root task's. */
  kind: string
  label: string
  settings: Settings
  /** `open` is what the log says: if nobody owns such a run, its owner died. */
  state: 'queued' | 'open' | 'closed' | 'lost'
  pause?: Pause
  /** How the root ended, unless it has been given more to do. */
  outcome?: Outcome
  /** The root has been told to stop, and has yet to. */
  stopping?: boolean
  /** The ledger. */
  usage: Usage
  /** By kind, less the tasks that were replaced. */
  tallies: Record<string, Tally>
  /** How many tasks it has had, and how many of them have not ended. */
  tasks: number
  unfinished: number
  /** How many questions wait for a person. */
  questions: number
  liveMs: number
  /** Owners lost since anything was achieved. */
  crashes: number
  createdAt: number
  updatedAt: number
  /** The last event's. */
  seq: number
  /** The length of the run's own log. */
  n: number
}

export function firstRecord(id: string, { settings, at, seq }: Event<'run.configured'>): RunRecord {
  const counts = { usage: NO_USAGE, tallies: {}, tasks: 0, unfinished: 0, questions: 0, liveMs: 0, crashes: 0 }
  return { id, kind: '', label: '', settings, state: 'queued', ...counts, createdAt: at, updatedAt: at, seq, n: 1 }
}

/** Adds a task to the run's counts, or with -1 takes it out, as is done around each of its events. */
export function countTask(run: RunRecord, task: TaskRecord, sign: 1 | -1): void {
  if (!hasEnded(task.status)) run.unfinished += sign
  run.questions += sign * (task.questions?.length ?? 0)
  if (task.replaced) return
  const tally = run.tallies[task.kind] ?? { total: 0, completed: 0, failed: 0 }
  run.tallies[task.kind] = tally
  tally.total += sign
  if (task.status === 'completed' || task.status === 'failed') tally[task.status] += sign
}

/** `task` is the record of the event's task, with the event applied. */
export function applyToRun(run: RunRecord, event: Event, task?: TaskRecord): void {
  // Between an owner's own measures, the time between its events is the best there is.
  if (run.state === 'open' && event.type !== 'run.lost') run.liveMs += event.at - run.updatedAt
  run.updatedAt = event.at
  run.seq = event.seq
  if (!task) run.n++
  switch (event.type) {
    case 'run.configured':
      run.settings = event.settings
      break
    case 'run.queued':
    case 'run.opened':
      run.state = event.type === 'run.opened' ? 'open' : 'queued'
      run.pause = undefined
      break
    case 'run.timed':
      run.liveMs = event.liveMs
      break
    case 'run.closed':
      run.state = 'closed'
      run.pause = event.pause
      run.liveMs = event.liveMs
      run.crashes = 0
      break
    case 'run.lost':
      run.state = 'lost'
      run.crashes++
      break
    case 'created':
      run.tasks++
      break
    case 'spent':
      run.usage = addUsage(run.usage, event.usage)
      run.crashes = 0
      break
    case 'ended':
      run.crashes = 0
  }
  if (task?.parent !== null) return
  run.kind = task.kind
  run.label = task.label
  run.stopping = task.status === 'stopping'
  if (!hasEnded(task.status)) run.outcome = undefined
  else if (event.type === 'ended') run.outcome = event.outcome
}
