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
 * The scheduler keeps every task that has not ended active: its kind's `run` is being called. Starting is resuming:
 * `run` reads the log and does the next thing. So a pause only has to make every `run` return, and a crash needs no
 * code of its own. A task that ends leaves memory, and a message reopens it.
 */
import { overBudget } from './budget.ts'
import { BatonError, messageOf } from './errors.ts'
import type { Event } from './events.ts'
import { GroupCommit } from './group-commit.ts'
import type { Blueprint, Kind, Kinds } from './kind.ts'
import { Mailbox } from './mailbox.ts'
import { Observers } from './observers.ts'
import { readSnapshot, type Snapshot } from './replay.ts'
import { firstRecord, type RunRecord } from './run-state.ts'
import { Scheduler } from './scheduler.ts'
import type { Settings } from './settings.ts'
import { Slots } from './slots.ts'
import type { Lease, Store } from './store.ts'
import type { Task } from './task.ts'
import type { TaskRecord, TaskState } from './task-state.ts'
import { Tree } from './tree.ts'
import { hasEnded, type Pause } from './values.ts'

const TICK_MS = 100
/** How far the time worked, as the log has it, may be out before the owner corrects it. */
const DRIFT_MS = 5000

/** Who is at the keyboard. */
export interface Presence {
  /** A person can answer questions and approvals. */
  attended: boolean
  /** The root agent waits for the person's next message instead of ending. */
  chatting: boolean
}

export class Run {
  readonly tree: Tree
  readonly scheduler: Scheduler
  readonly mailbox: Mailbox
  readonly observers = new Observers()
  readonly presence: Presence = { attended: false, chatting: false }
  slots = new Slots<Task>(0)
  kinds: Kinds = {}
  /** Why the store stopped taking this owner's writes. What is in memory may then be ahead of the log. */
  broken?: BatonError

  readonly #lease: Lease
  readonly #commits: GroupCommit
  #pause?: Pause
  #leaving = false
  /** When, on the monotonic clock, the run would have begun had it never stopped. Unset while it does no work. */
  #origin?: number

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
    this.#lease = lease
    this.#commits = new GroupCommit(lease, snapshot.run, {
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
        this.#commits.add(event)
        if (task) this.#commits.touch(task)
      },
      read: (task) => this.#commits.settle().then(() => store.events(this.id, { task })),
    })
    this.scheduler = new Scheduler(this)
    this.mailbox = new Mailbox(this, store, this.#commits)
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

  /** Whether tasks may start and go on. */
  get working(): boolean {
    return this.#origin !== undefined && !this.#pause && !this.#leaving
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
    await this.mailbox.read()
    if (this.presence.chatting) await this.#reopenRoot()
    this.#origin = performance.now() - liveMs
    for (const { id } of this.tree.all()) this.scheduler.wake(id)
    const timer = setInterval(() => this.#tick(), TICK_MS)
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
    await this.mailbox.read()
    await this.#close(false)
  }

  release(): Promise<void> {
    return this.#lease.release()
  }

  /** Makes every task return. Unless a person asks, requests and commands in flight are awaited and kept. */
  pause(reason: Pause, { now = reason.code === 'user' } = {}): void {
    this.#pause ??= reason
    this.scheduler.unwind(now)
  }

  /** Pauses for a fault that is no task's own. */
  stall(error: unknown): void {
    this.pause({ code: 'infra', message: messageOf(error) })
  }

  /** Like `pause`, but the run is left queued for another process, unless it is also paused meanwhile. */
  handOver({ now = false } = {}): void {
    this.#leaving = true
    this.scheduler.unwind(now)
  }

  get pausedByPerson(): Pause {
    return { code: 'user', message: `A person paused it. To go on: baton resume ${this.id}` }
  }

  async endChat(): Promise<void> {
    this.presence.chatting = false
    await this.tree.use(this.id, (root) => this.tree.notify(root))
  }

  commit(): Promise<void> {
    return this.#commits.commit()
  }

  /** Why a task may start no further request, if that is so. */
  overBudget(id: string): Pause | undefined {
    return overBudget(this.record, this.#liveMs) ?? this.scheduler.forbids(id)
  }

  show(record: TaskRecord, text: string, waiting: boolean): void {
    record.activity = { text, waiting }
    this.#commits.touch(record)
    this.observers.emit({ type: 'activity', task: record.id, text, waiting })
  }

  kind(name: string): Kind {
    const kind = this.kinds[name]
    if (!kind) throw new BatonError('unavailable', `This Baton has no tasks of the kind "${name}". Upgrade it.`)
    return kind
  }

  get #liveMs(): number {
    return this.#origin === undefined ? this.record.liveMs : Math.round(performance.now() - this.#origin)
  }

  #begin(kinds: Kinds, settings: Settings): void {
    this.kinds = kinds
    this.mailbox.open()
    if (this.record.state === 'open') this.tree.writeRun({ type: 'run.lost' })
    if (JSON.stringify(settings) !== JSON.stringify(this.settings))
      this.tree.writeRun({ type: 'run.configured', settings })
  }

  #reopenRoot(): Promise<void> {
    const reopen = (root: TaskState) => {
      if (hasEnded(root.record.status)) this.tree.write(root, { type: 'reopened' })
    }
    return this.tree.use(this.id, reopen).catch((error) => this.stall(error))
  }

  #tick(): void {
    const { liveMs, updatedAt } = this.record
    const logged = liveMs + Math.max(0, Date.now() - updatedAt)
    if (Math.abs(logged - this.#liveMs) > DRIFT_MS) this.tree.writeRun({ type: 'run.timed', liveMs: this.#liveMs })
    const { budgetTimeMs } = this.settings
    const late = budgetTimeMs !== null && this.#liveMs >= budgetTimeMs && overBudget(this.record, this.#liveMs)
    if (late) this.pause(late)
    void this.mailbox.read()
  }

  async #quiet(): Promise<void> {
    do {
      await this.scheduler.settled()
      await this.mailbox.settled()
    } while (this.scheduler.busy)
  }

  async #close(worked: boolean): Promise<void> {
    this.mailbox.close()
    await this.#quiet()
    const pause = this.record.unfinished ? this.#pause : undefined
    if (worked || pause) this.tree.writeRun({ type: 'run.closed', liveMs: this.#liveMs, pause })
    if (this.#leaving && this.record.unfinished && !pause) this.tree.writeRun({ type: 'run.queued' })
    this.mailbox.clearPauses()
    this.#origin = undefined
    // A failure to write has been kept as `broken`, and a lease that cannot be released ends with this process.
    await this.#commits.settle().catch(() => {})
    await this.release().catch(() => {})
  }
}
