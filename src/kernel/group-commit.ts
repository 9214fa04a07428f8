import { BatonError, messageOf } from './errors.ts'
import type { Event } from './events.ts'
import type { RunRecord } from './run-state.ts'
import type { Lease } from './store.ts'
import type { TaskRecord } from './task-state.ts'

interface Hooks {
  committed(events: readonly Event[]): void
  /** Called once. Nothing is written afterwards, so the store keeps a prefix of the log. */
  failed(error: BatonError): void
}

/** All that is added in one tick is stored by one durable commit, and so is stored together. */
export class GroupCommit {
  readonly #lease: Lease
  readonly #run: RunRecord
  readonly #hooks: Hooks
  #events: Event[] = []
  #tasks = new Set<TaskRecord>()
  #handled: number[] = []
  /** The commit that is still taking events, and the one before it. */
  #next?: Promise<void>
  #last: Promise<void> = Promise.resolve()
  #failure?: BatonError

  constructor(lease: Lease, run: RunRecord, hooks: Hooks) {
    this.#lease = lease
    this.#run = run
    this.#hooks = hooks
  }

  add(event: Event): void {
    this.#events.push(event)
    this.#schedule()
  }

  /** Stores a task's record with the next commit, without asking for one. */
  touch(task: TaskRecord): void {
    this.#tasks.add(task)
  }

  removeMail(mail: number): void {
    this.#handled.push(mail)
    this.#schedule()
  }

  /** Resolves once all that was added is durable. It always reaches the store, so it also proves ownership. */
  async commit(): Promise<void> {
    await this.#schedule()
    if (this.#failure) throw this.#failure
  }

  /** Like `commit`, but free when there is nothing to store. */
  async settle(): Promise<void> {
    await (this.#tasks.size ? this.#schedule() : this.#last)
    if (this.#failure) throw this.#failure
  }

  #schedule(): Promise<void> {
    this.#next ??= this.#last.then(() => new Promise(setImmediate)).then(() => this.#flush())
    this.#last = this.#next
    return this.#next
  }

  async #flush(): Promise<void> {
    const batch = { events: this.#events, run: this.#run, tasks: [...this.#tasks], handled: this.#handled }
    this.#events = []
    this.#handled = []
    this.#tasks.clear()
    this.#next = undefined
    if (this.#failure) return
    try {
      await this.#lease.commit(batch)
    } catch (cause) {
      this.#failure = cause instanceof BatonError ? cause : new BatonError('store', messageOf(cause), { cause })
      return this.#hooks.failed(this.#failure)
    }
    this.#hooks.committed(batch.events)
  }
}
