import { cancellation, failure, writeEnding } from './ending.ts'
import { BatonError } from './errors.ts'
import type { Letter, Source } from './events.ts'
import type { Blueprint, Kind } from './kind.ts'
import type { Run } from './run.ts'
import { Task } from './task.ts'
import type { TaskRecord, TaskState } from './task-state.ts'
import type { Placement, Tree } from './tree.ts'
import { hasEnded, type Outcome, type Pause, type Reason } from './values.ts'

const MENDABLE = ['unavailable', 'damaged', 'store', 'fenced']

/** Keeps every task that has something to do at work, from the event that wakes it to its ending. It checks no rights. */
export class Scheduler {
  readonly #run: Run
  readonly #tree: Tree
  /** A task is active from its waking until it has nothing left to do, which may take several attempts. */
  readonly #active = new Map<string, Promise<void>>()
  readonly #tasks = new Map<string, Task>()

  constructor(run: Run) {
    this.#run = run
    this.#tree = run.tree
  }

  /** The task, while its kind is at work on it. */
  active(id: string): Task | undefined {
    const task = this.#tasks.get(id)
    return task?.attempt.cutShort ? undefined : task
  }

  add(parent: TaskRecord, blueprint: Blueprint, placement: Placement): string {
    const { id } = this.#tree.add(parent, blueprint, placement)
    this.wake(id)
    return id
  }

  async deliver(id: string, letter: Letter, source: Source): Promise<number> {
    const n = await this.#tree.use(id, (state) => {
      const repeated = letter.key && state.accepted.get(letter.key)
      if (repeated) return repeated
      const { kind, status, stoppedBy } = state.record
      if (this.#run.kind(kind).inbox === 'none')
        throw new BatonError('invalid', `${id} is a ${kind}, and takes no messages.`)
      if (status === 'stopping') throw new BatonError('invalid', `${id} is being stopped.`)
      if (stoppedBy === 'person' && source.from !== 'person')
        throw new BatonError('denied', `A person cancelled ${id}, so only a person can restart it.`)
      return this.#tree.write(state, { type: 'message', ...letter, source }).n
    })
    this.wake(id)
    return n
  }

  /** Marks a subtree as stopping. Each task in it ends once its processes and its children are gone. */
  async stop(id: string, by: Source, reason?: Reason): Promise<void> {
    const unfinished = [this.#tree.get(id), ...this.#tree.descendants(id)].filter(({ status }) => !hasEnded(status))
    const mark = (state: TaskState) => {
      const { record } = state
      // A person's stop is logged over another's, because it alone keeps the task from being restarted.
      const stopped = record.status === 'stopping' && (by.from !== 'person' || record.stoppedBy === 'person')
      if (hasEnded(record.status) || stopped) return
      this.#tree.write(state, { type: 'stopping', by, failure: record.id === id ? reason : undefined })
      this.#tasks.get(record.id)?.attempt.abort()
      this.wake(record.id)
    }
    await Promise.all(unfinished.map((each) => this.#tree.use(each.id, mark)))
  }

  async interrupt(id: string, by: Source): Promise<void> {
    await this.#tree.use(id, (state) => {
      const { kind, status } = state.record
      if (this.#run.kind(kind).inbox === 'none')
        throw new BatonError('invalid', `${id} is a ${kind}, and has no turns.`)
      if (hasEnded(status)) return
      this.#tree.write(state, { type: 'interrupted', by })
      this.#tasks.get(id)?.attempt.abort()
    })
  }

  /** Makes every task return: at once, or when its shielded work is done. */
  unwind(now: boolean): void {
    for (const { attempt } of this.#tasks.values()) {
      if (now) attempt.abort()
      else attempt.drain()
    }
  }

  /** Why a task above this one forbids it another request, if one does. */
  forbids(id: string): Pause | undefined {
    let reason: Pause | undefined
    for (const above of this.#tree.ancestors(id)) reason ??= this.#tasks.get(above.id)?.guard?.()
    return reason
  }

  get busy(): boolean {
    return this.#active.size > 0
  }

  /** Resolves when the tasks that are active now have returned. */
  async settled(): Promise<void> {
    await Promise.all(this.#active.values())
  }

  /** Whether a task has something to do now. Stopping needs no leave: it goes on in a run that is paused. */
  #due(id: string): boolean {
    const { status, shelved } = this.#tree.get(id)
    if (status === 'stopping') return !this.#run.broken
    if (hasEnded(status) || !this.#run.working) return false
    return !shelved && !this.#tree.ancestors(id).some((above) => above.held || above.shelved)
  }

  /** Has a task's kind called, if it has something to do and is not at it already. */
  wake(id: string): void {
    if (this.#active.has(id) || !this.#due(id)) return
    const activation = this.#tree.use(id, async (state) => {
      // Whoever woke it finishes its own step first.
      await undefined
      while (this.#due(id)) await this.#attempt(state)
    })
    const leave = () => void this.#active.delete(id)
    const again = () => {
      leave()
      this.wake(id)
    }
    this.#active.set(
      id,
      activation.then(again, (error) => {
        leave()
        this.#run.stall(error)
      }),
    )
  }

  async #attempt(state: TaskState): Promise<void> {
    const { record } = state
    const kind = this.#run.kind(record.kind)
    const task = new Task(this.#run, state)
    const stopping = () => record.status === 'stopping'
    this.#tasks.set(record.id, task)
    try {
      const returned = stopping() ? undefined : await this.#outcomeOf(kind, task)
      task.attempt.abort()
      let outcome = stopping() ? cancellation(record) : returned
      if (!outcome) return
      await this.#stopChildren(task)
      outcome = (await kind.finish?.(task, outcome)) ?? outcome
      await this.#end(state, outcome)
    } finally {
      this.#run.slots.release(task)
      this.#tree.unfollow(record.id)
      this.#tasks.delete(record.id)
    }
  }

  /** Undefined if the task was cut short, and will carry on from its log. */
  async #outcomeOf(kind: Kind, task: Task): Promise<Outcome | undefined> {
    try {
      const outcome = await kind.run(task)
      return task.attempt.cutShort && outcome.status !== 'completed' ? undefined : outcome
    } catch (error) {
      if (task.attempt.cutShort) return undefined
      if (!(error instanceof BatonError && MENDABLE.includes(error.code))) return failure(error)
      return void this.#run.stall(error)
    }
  }

  async #stopChildren(task: Task): Promise<void> {
    const left = task.children.filter(({ status }) => !hasEnded(status))
    await Promise.all(left.map(({ id }) => this.stop(id, { from: 'runtime' })))
    for (const { id } of left) {
      this.wake(id)
      while (this.#tree.get(id).status === 'stopping' && this.#active.has(id)) await this.#active.get(id)
    }
  }

  async #end(state: TaskState, outcome: Outcome): Promise<void> {
    const { parent } = state.record
    if (parent === null || this.#run.kind(this.#tree.get(parent).kind).inbox !== 'notices')
      return writeEnding(this.#tree, state, outcome)
    await this.#tree.use(parent, (above) => writeEnding(this.#tree, state, outcome, above))
    this.wake(parent)
  }
}
