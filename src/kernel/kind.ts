import type { Facts, Letter } from './events.ts'
import type { Scope } from './scope.ts'
import type { Task } from './task.ts'
import type { Outcome } from './values.ts'

/** A task that has passed every check, and can be spawned. */
export interface Blueprint<Spec = unknown> {
  kind: string
  label: string
  /** Plain JSON. It is stored, and never changes. */
  spec: Spec
  scope?: Scope
  facts?: Facts
  /** Its first message. */
  input?: Letter
  /** Its parent does not wait for it: it is stopped when the parent finishes. */
  service?: true
}

/** One sort of task. The kernel knows no more of any than this. */
export interface Kind<Spec = unknown, Request = unknown> {
  /** What its inbox takes: nothing, what people and its parent send, or also the endings of its children. */
  inbox: 'none' | 'messages' | 'notices'
  /**
   * Refuses all that can be refused, before a task exists. This is how one family starts another's kind, so a
   * family's kind takes its request unchecked. There is no parent when the task is to be a run's root.
   */
  prepare(request: Request, parent?: Task): Promise<Blueprint<Spec>>
  /**
   * Reads the log, does the next thing, and so on to the task's next ending. Starting is resuming: it is called again
   * after a crash, a pause or an interruption, and when a message reopens the task.
   *
   * Once `task.signal` aborts it must end its processes and reject. A `BatonError` fails the task, unless its code is
   * `unavailable`, `damaged`, `store` or `fenced`: those are no fault of the task, so they pause the run.
   */
  run(task: Task<Spec>): Promise<Outcome>
  /**
   * Called before every ending, once the children are gone, also if the task was stopped while it was not running.
   * It may write events and change the outcome, and must be safe to repeat. The task's signal has aborted by
   * then, so it commits through `task.run`.
   */
  finish?(task: Task<Spec>, outcome: Outcome): Promise<Outcome>
}

export type Kinds = Record<string, Kind>
