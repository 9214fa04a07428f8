import { BatonError, messageOf } from './errors.ts'
import { type Event, RUN_LOG } from './events.ts'
import { applyToRun, countTask, firstRecord, type RunRecord } from './run-state.ts'
import type { Store } from './store.ts'
import { type TaskRecord, TaskState } from './task-state.ts'

/** Applies stored events in order. It stops at the first bad one and names it; it never skips or guesses. */
export function replay(events: readonly Event[], apply: (event: Event) => void): void {
  for (const event of events) {
    try {
      apply(event)
    } catch (cause) {
      const where = `event ${event.n} (${event.type}) of ${event.task || 'the run'}`
      throw damaged(`The log is damaged at ${where}: ${messageOf(cause)}.`, cause)
    }
  }
}

export const damaged = (what: string, cause?: unknown): BatonError =>
  new BatonError('damaged', `${what} Restore the store from a backup, or start a new run.`, { cause })

export function foldTask(id: string, events: readonly Event[]): TaskState {
  let state: TaskState | undefined
  replay(events, (event) => {
    if (state) state.apply(event)
    else state = new TaskState(event)
  })
  if (!state) throw damaged(`The log of ${id} is missing.`)
  return state
}

/** Applies an event to its task, if it has one, and to the run. Writing and replaying both go through here. */
export function advance(run: RunRecord, event: Event, known?: TaskState): TaskState | undefined {
  if (event.seq !== run.seq + 1) throw new Error(`the run’s event ${run.seq + 1} is missing`)
  if (event.task === RUN_LOG) return void applyToRun(run, event)
  const state = known ?? new TaskState(event)
  if (known) {
    known.check(event)
    countTask(run, known.record, -1)
    known.apply(event)
  }
  countTask(run, state.record, 1)
  applyToRun(run, event, state.record)
  return state
}

export interface Snapshot {
  run: RunRecord
  tasks: TaskRecord[]
}

export function foldRun(id: string, [first, ...rest]: readonly Event[]): Snapshot {
  if (first?.type !== 'run.configured') throw damaged(`The log of ${id} does not begin with its settings.`)
  const run = firstRecord(id, first)
  const states = new Map<string, TaskState>()
  replay(rest, (event) => {
    const state = advance(run, event, states.get(event.task))
    if (state) states.set(event.task, state)
  })
  return { run, tasks: [...states.values()].map(({ record }) => record) }
}

/** A run and its tasks from the store's records or, where those are broken or behind, from its log. */
export async function readSnapshot(store: Store, id: string, run: RunRecord | undefined): Promise<Snapshot> {
  const tasks = await store.tasks(id)
  if (run && tasks && tasks.length >= run.tasks) return { run, tasks }
  return foldRun(id, await store.events(id))
}
