/*
 * How Baton works.
 *
 * A run is a tree of tasks. A task has a kind, an immutable spec, an inbox and an append-only log of events, and its
 * state is a fold of that log. Tasks act on each other through four verbs: spawn, send, wait and stop.
 *
 * One process owns a run at a time, and this class is that ownership. It holds the tree in memory, so budgets, slots
 * and ordering are plain in-process logic. Events are written at once and committed in batches; a task awaits the
 * commit before any effect that depends on it. Other processes read the log, and post commands to the mailbox.
 *
 * Every task that has not ended is active: its kind's `run` is being called. Starting is resuming: `run` reads the log
 * and does the next thing. So a pause only has to make every `run` return, and a crash needs no code of its own.
 * A task that ends leaves memory, and a message reopens it.
 */
import { overBudget } from './budget.ts'
import { cancellation, failure, writeEnding } from './ending.ts'
import { BatonError, messageOf } from './errors.ts'
import type { Event, Letter, Source } from './events.ts'
import { Journal } from './journal.ts'
import type { Blueprint, Kind, Kinds } from './kind.ts'
import { carryOut } from './mailbox.ts'
import { Observers } from './observers.ts'
import { readSnapshot, type Snapshot } from './replay.ts'
import { firstRecord, type RunRecord } from './run-state.ts'
import type { Settings } from './settings.ts'
import { Slots } from './slots.ts'
import type { Lease, Store } from './store.ts'
import { Task } from './task.ts'
import type { TaskRecord, TaskState } from './task-state.ts'
import { type Placement, Tree } from './tree.ts'
import { hasEnded, type Outcome, type Pause, type Reason } from './values.ts'

const MAIL_INTERVAL_MS = 100
const MENDABLE = ['unavailable', 'damaged', 'store', 'fenced']

/** Who is at the keyboard. */
export interface Presence {
  /** A person can answer questions and approvals. */
  attended: boolean
  /** The root agent waits for the person's next message instead of ending. */
  chatting: boolean
}

export class Run {
  readonly tree: Tree
  readonly observers = new Observers()
  readonly presence: Presence = { attended: false, chatting: false }
  slots = new Slots<Task>(0)
  kinds: Kinds = {}
  /** Why the store stopped taking this owner's writes. What is in memory may then be ahead of the log. */
  broken?: BatonError

  readonly #store: Store
  readonly #lease: Lease
  readonly #journal: Journal
  readonly #active = new Map<string, Promise<void>>()
  readonly #tasks = new Map<string, Task>()
  #pause?: Pause
  #leaving = false
  /** Mail that comes before the kinds are known, or once the run is closing, stays in the mailbox. */
  #takesMail = false
  /** When, on the monotonic clock, the run would have begun had it never stopped. Unset while it does no work. */
  #origin?: number
  #reading: Promise<void> = Promise.resolve()

  /** Stores a new run, which nobody owns and nothing starts. */
  static async create(store: Store, id: string, settings: Settings, root: Blueprint): Promise<void> {
    const first = { type: 'run.configured', settings, task: '', n: 0, seq: 1, at: Date.now() } as const
    const events: Event[] = [first]
    const log = { append: (event: Event) => void events.push(event), read: async () => [] }
    const tree = new Tree({ run: firstRecord(id, first), tasks: [] }, log)
    const task = tree.add(undefined, root, { key: '', source: { from: 'person' } })
    await store.create(id, { events, run: tree.run, tasks: [task], handled: [] })
  }

  /** Becomes a run's owner, and starts nothing. `work` or `tend` must follow, or else `release`. */
  static async claim(store: Store, id: string, options?: { takeOver?: boolean }): Promise<Run> {
    const lease = await store.claim(id, options)
    try {
      return new Run(store, lease, await readSnapshot(store, id, (await store.run(id))?.record))
    } catch (error) {
      await lease.release()
      throw error
    }
  }

  private constructor(store: Store, lease: Lease, snapshot: Snapshot) {
    this.#store = store
    this.#lease = lease
    this.#journal = new Journal(lease, snapshot.run, {
      committed: (events) => {
        for (const event of events) this.observers.emit(event)
      },
      failed: (error) => {
        this.broken = error
        this.pause({ code: 'infra', message: error.message }, { now: true })
      },
    })
    this.tree = new Tree(snapshot, {
      append: (event, task) => {
        this.#journal.add(event)
        if (task) this.#journal.touch(task)
      },
      read: (task) => this.#journal.settle().then(() => store.events(this.id, { task })),
    })
  }

  get id(): string {
    return this.record.id
  }

  get record(): Readonly<RunRecord> {
    return this.tree.run
  }

  get settings(): Settings {
    return this.record.settings
  }

  /** Works until the whole tree is quiet or the run is paused, and gives up the run. Never rejects. */
  async work(kinds: Kinds, settings = this.settings): Promise<void> {
    this.#begin(kinds, settings)
    const { crashes, liveMs } = this.record
    this.tree.writeRun({ type: 'run.opened' })
    this.slots = new Slots(settings.concurrency)
    if (crashes >= settings.limits.crashesWithoutProgress) {
      const message = `It crashed ${crashes} times in a row with no progress. To try again: baton resume ${this.id}`
      this.pause({ code: 'infra', message })
    }
    // Mail comes first, so that what a person stopped while nobody owned the run never starts.
    await this.readMail()
    if (this.presence.chatting) await this.#reopenRoot()
    this.#origin = performance.now() - liveMs
    for (const { id } of this.tree.all()) this.wake(id)
    const timer = setInterval(() => this.#tick(), MAIL_INTERVAL_MS)
    await this.#quiet()
    clearInterval(timer)
    await this.#close(true)
  }

  /**
   * Carries out the mail of a run that has no owner, starting no work, and gives up the run. With `queueWith` it is
   * left for another process to take, under those settings.
   */
  async tend(kinds: Kinds, queueWith?: Settings): Promise<void> {
    this.#begin(kinds, queueWith ?? this.settings)
    if (queueWith) this.tree.writeRun({ type: 'run.queued' })
    await this.readMail()
    await this.#close(false)
  }

  release(): Promise<void> {
    return this.#lease.release()
  }

  /** Makes every task return. Unless a person asks, requests and commands in flight are awaited and kept. */
  pause(reason: Pause, { now = reason.code === 'user' } = {}): void {
    this.#pause ??= reason
    this.#unwind(now)
  }

  /** Like `pause`, but the run is left queued for another process, unless it is also paused meanwhile. */
  handOver({ now = false } = {}): void {
    this.#leaving = true
    this.#unwind(now)
  }

  get pausedByPerson(): Pause {
    return { code: 'user', message: `A person paused it. To go on: baton resume ${this.id}` }
  }

  async endChat(): Promise<void> {
    this.presence.chatting = false
    await this.tree.use(this.id, (root) => this.tree.notify(root))
  }

  commit(): Promise<void> {
    return this.#journal.commit()
  }

  /** Why a task may start no further request, if that is so. */
  overBudget(id: string): Pause | undefined {
    let reason = overBudget(this.record, this.#liveMs)
    for (const above of this.tree.ancestors(id)) reason ??= this.#tasks.get(above.id)?.guard?.()
    return reason
  }

  show(record: TaskRecord, text: string, waiting: boolean): void {
    record.activity = { text, waiting }
    this.#journal.touch(record)
    this.observers.emit({ type: 'activity', task: record.id, text, waiting })
  }

  /** The task, while its kind is at work on it. */
  active(id: string): Task | undefined {
    const task = this.#tasks.get(id)
    return task?.attempt.cutShort ? undefined : task
  }

  kind(name: string): Kind {
    const kind = this.kinds[name]
    if (!kind) throw new BatonError('unavailable', `This Baton has no tasks of the kind "${name}". Upgrade it.`)
    return kind
  }

  add(parent: TaskRecord, blueprint: Blueprint, placement: Placement): string {
    const { id } = this.tree.add(parent, blueprint, placement)
    this.wake(id)
    return id
  }

  async deliver(id: string, letter: Letter, source: Source): Promise<number> {
    const n = await this.tree.use(id, (state) => {
      const repeated = letter.key && state.accepted.get(letter.key)
      if (repeated) return repeated
      const { kind, status, stoppedBy } = state.record
      if (this.kind(kind).inbox === 'none')
        throw new BatonError('invalid', `${id} is a ${kind}, and takes no messages.`)
      if (status === 'stopping') throw new BatonError('invalid', `${id} is being stopped.`)
      if (stoppedBy === 'person' && source.from !== 'person')
        throw new BatonError('denied', `A person cancelled ${id}, so only a person can restart it.`)
      return this.tree.write(state, { type: 'message', ...letter, source }).n
    })
    this.wake(id)
    return n
  }

  /** Marks a subtree as stopping. Each task in it ends once its processes and its children are gone. */
  async stop(id: string, by: Source, reason?: Reason): Promise<void> {
    const unfinished = [this.tree.get(id), ...this.tree.descendants(id)].filter(({ status }) => !hasEnded(status))
    const mark = (state: TaskState) => {
      const { record } = state
      // A person's stop is logged over another's, because it alone keeps the task from being restarted.
      const stopped = record.status === 'stopping' && (by.from !== 'person' || record.stoppedBy === 'person')
      if (hasEnded(record.status) || stopped) return
      this.tree.write(state, { type: 'stopping', by, failure: record.id === id ? reason : undefined })
      this.#tasks.get(record.id)?.attempt.abort()
      this.wake(record.id)
    }
    await Promise.all(unfinished.map((each) => this.tree.use(each.id, mark)))
  }

  async interrupt(id: string, by: Source): Promise<void> {
    await this.tree.use(id, (state) => {
      const { kind, status } = state.record
      if (this.kind(kind).inbox === 'none') throw new BatonError('invalid', `${id} is a ${kind}, and has no turns.`)
      if (hasEnded(status)) return
      this.tree.write(state, { type: 'interrupted', by })
      this.#tasks.get(id)?.attempt.abort()
    })
  }

  /** Carries out the commands that wait in the mailbox, one reading at a time. */
  readMail(): Promise<void> {
    if (!this.#takesMail) return this.#reading
    const read = async () => {
      const mail = await this.#store.mail(this.id)
      for (const { id, command } of mail) {
        await carryOut(this, command, id)
        this.#journal.handle(id)
      }
      await this.#journal.settle()
    }
    this.#reading = this.#reading.then(read).catch((error) => this.#stall(error))
    return this.#reading
  }

  get #liveMs(): number {
    return this.#origin === undefined ? this.record.liveMs : Math.round(performance.now() - this.#origin)
  }

  #begin(kinds: Kinds, settings: Settings): void {
    this.kinds = kinds
    this.#takesMail = true
    if (this.record.state === 'open') this.tree.writeRun({ type: 'run.lost' })
    if (JSON.stringify(settings) !== JSON.stringify(this.settings))
      this.tree.writeRun({ type: 'run.configured', settings })
  }

  #reopenRoot(): Promise<void> {
    const reopen = (root: TaskState) => {
      if (hasEnded(root.record.status)) this.tree.write(root, { type: 'reopened' })
    }
    return this.tree.use(this.id, reopen).catch((error) => this.#stall(error))
  }

  #unwind(now: boolean): void {
    for (const { attempt } of this.#tasks.values()) {
      if (now) attempt.abort()
      else attempt.drain()
    }
  }

  #tick(): void {
    const { budgetTimeMs } = this.settings
    const late = budgetTimeMs !== null && this.#liveMs >= budgetTimeMs && overBudget(this.record, this.#liveMs)
    if (late) this.pause(late)
    void this.readMail()
  }

  async #quiet(): Promise<void> {
    do {
      await Promise.all(this.#active.values())
      await this.#reading
    } while (this.#active.size)
  }

  async #close(worked: boolean): Promise<void> {
    this.#takesMail = false
    await this.#quiet()
    const pause = this.record.unfinished ? this.#pause : undefined
    if (worked || pause) this.tree.writeRun({ type: 'run.closed', liveMs: this.#liveMs, pause })
    if (this.#leaving && this.record.unfinished && !pause) this.tree.writeRun({ type: 'run.queued' })
    this.#origin = undefined
    // A failure to write has been kept as `broken`, and a lease that cannot be released ends with this process.
    await this.#journal.settle().catch(() => {})
    await this.release().catch(() => {})
  }

  #stall(error: unknown): void {
    this.pause({ code: 'infra', message: messageOf(error) })
  }

  /** Whether a task has something to do now. Stopping needs no leave: it goes on in a run that is paused. */
  #due(id: string): boolean {
    const { status } = this.tree.get(id)
    if (status === 'stopping') return !this.broken
    if (hasEnded(status) || this.#origin === undefined || this.#pause || this.#leaving) return false
    return !this.tree.ancestors(id).some(({ held }) => held)
  }

  /** Has a task's kind called, if it has something to do and is not at it already. */
  wake(id: string): void {
    if (this.#active.has(id) || !this.#due(id)) return
    const activation = this.tree.use(id, async (state) => {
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
        this.#stall(error)
      }),
    )
  }

  async #attempt(state: TaskState): Promise<void> {
    const { record } = state
    const kind = this.kind(record.kind)
    const task = new Task(this, state)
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
      this.slots.release(task)
      this.tree.unfollow(record.id)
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
      return void this.#stall(error)
    }
  }

  async #stopChildren(task: Task): Promise<void> {
    const left = task.children.filter(({ status }) => !hasEnded(status))
    await Promise.all(left.map(({ id }) => this.stop(id, { from: 'runtime' })))
    for (const { id } of left) {
      this.wake(id)
      while (this.tree.get(id).status === 'stopping' && this.#active.has(id)) await this.#active.get(id)
    }
  }

  async #end(state: TaskState, outcome: Outcome): Promise<void> {
    const { parent } = state.record
    if (parent === null || this.kind(this.tree.get(parent).kind).inbox !== 'notices')
      return writeEnding(this.tree, state, outcome)
    await this.tree.use(parent, (above) => writeEnding(this.tree, state, outcome, above))
    this.wake(parent)
  }
}
