import type { Command, Event, EventType } from './events.ts'
import type { RunRecord } from './run-state.ts'
import type { TaskRecord } from './task-state.ts'

/** One durable commit: all of it is stored, or none. */
export interface Batch {
  events: Event[]
  /** Folds of the log, kept beside it so that listing and resuming need not replay. */
  run: RunRecord
  tasks: TaskRecord[]
  /** The commands that these events carry out, to be taken out of the mailbox. */
  handled: number[]
}

/** The right to write one run. */
export interface Lease {
  /**
   * Rejects as `fenced` once the run has had another owner, and as `store` if it cannot write. The records go on
   * changing, so they must be serialised before the first `await`.
   */
  commit(batch: Batch): Promise<void>
  release(): Promise<void>
}

export interface StoredRun {
  id: string
  /** Absent if it cannot be read; the log then gives it. */
  record?: RunRecord
  /** Whether a living process owns it. */
  owned: boolean
}

export interface EventQuery {
  /** One task's log; by default the whole run's. */
  task?: string
  /** Only events of this type. The others are not decoded, so damage to them goes unnoticed. */
  type?: EventType
  /** Only events with a greater `seq`. */
  after?: number
  limit?: number
}

/** Siblings in one phase that have all completed or are all queued, and that have no children and no other facts. */
export interface Crowd {
  size: number
  tokens: number
  /** The first start and the last ending. */
  startedAt?: number
  endedAt?: number
}

/** A task that, if it has a `crowd`, is the first of that crowd and stands for all of it. */
export type Crowded = TaskRecord & { crowd?: Crowd }

export interface Mail {
  id: number
  command: Command
}

/** Where runs are kept. Every failure is a `BatonError`. */
export interface Store {
  /** Stores a new run with its first batch, and no owner. Rejects as `exists`. */
  create(run: string, batch: Batch): Promise<void>
  /** Rejects as `owned` if the owner is alive, unless `takeOver` says that someone else has judged it lost. */
  claim(run: string, options?: { takeOver?: boolean }): Promise<Lease>
  run(run: string): Promise<StoredRun | undefined>
  /** Newest first. */
  runs(): Promise<StoredRun[]>
  /** All, or those of `ids` that exist, in order of creation. Absent if any cannot be read; the log then gives them. */
  tasks(run: string, ids?: readonly string[]): Promise<TaskRecord[] | undefined>
  /** Like `tasks`, with each crowd as one. */
  crowds(run: string): Promise<Crowded[] | undefined>
  /** In order. Rejects as `damaged`, naming the event, if one cannot be read. */
  events(run: string, query?: EventQuery): Promise<Event[]>
  /** Leaves a command for the run's present or next owner, and gives its id. */
  post(run: string, command: Command): Promise<number>
  /** The commands that are not yet handled, oldest first. */
  mail(run: string): Promise<Mail[]>
  /** Removes what owners that died have left beside the runs. */
  tidy?(): Promise<void>
  close(): Promise<void>
}
