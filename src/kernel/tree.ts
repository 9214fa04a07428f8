import { unknown } from './errors.ts'
import { type Draft, type Event, type EventType, RUN_LOG, type Source } from './events.ts'
import type { Blueprint } from './kind.ts'
import { advance, damaged, foldTask, type Snapshot } from './replay.ts'
import type { RunRecord } from './run-state.ts'
import { inherit } from './scope.ts'
import type { TaskRecord, TaskState } from './task-state.ts'

/** Where a tree's events go, and where a task's log is read back from. */
export interface TreeLog {
  append(event: Event, task?: TaskRecord): void
  read(task: string): Promise<Event[]>
}

/** A reader of one task's log that rejects an event by throwing. */
export interface Follower {
  apply(event: Event): void
}

interface Resident {
  state: TaskState | Promise<TaskState>
  users: number
}

export interface Placement {
  key: string
  source: Source
  /** The child is one delegation deeper than its parent. */
  delegated?: boolean
}

/** The tasks of a run. Every task has a record here; its log is in memory only while something uses it. */
export class Tree {
  readonly run: RunRecord
  readonly #log: TreeLog
  readonly #records = new Map<string, TaskRecord>()
  /** Ids by parent and key. */
  readonly #children = new Map<string, Map<string, string>>()
  readonly #residents = new Map<string, Resident>()
  readonly #followers = new Map<string, Follower[]>()
  readonly #watchers = new Map<string, Set<(state: TaskState) => void>>()

  constructor({ run, tasks }: Snapshot, log: TreeLog) {
    this.run = run
    this.#log = log
    for (const record of tasks) this.#index(record)
  }

  all(): Iterable<TaskRecord> {
    return this.#records.values()
  }

  find(id: string): TaskRecord | undefined {
    return this.#records.get(id)
  }

  get(id: string): TaskRecord {
    const record = this.#records.get(id)
    if (!record) throw unknown('task', id, this.#records.keys())
    return record
  }

  child(parent: string, key: string): TaskRecord | undefined {
    const id = this.#children.get(parent)?.get(key)
    return id === undefined ? undefined : this.get(id)
  }

  children(parent: string): TaskRecord[] {
    return [...(this.#children.get(parent)?.values() ?? [])].map((id) => this.get(id))
  }

  descendants(id: string): TaskRecord[] {
    return this.children(id).flatMap((child) => [child, ...this.descendants(child.id)])
  }

  /** Nearest first. */
  ancestors(id: string): TaskRecord[] {
    const { parent } = this.get(id)
    return parent === null ? [] : [this.get(parent), ...this.ancestors(parent)]
  }

  /** Keeps a task's log in memory while `use` runs. If it is there already, `use` begins at once. */
  async use<T>(id: string, use: (state: TaskState) => T | Promise<T>): Promise<T> {
    const resident = this.#residents.get(id) ?? { state: this.#load(this.get(id).id), users: 0 }
    this.#residents.set(id, resident)
    resident.users++
    try {
      if (resident.state instanceof Promise) resident.state = await resident.state
      return await use(resident.state)
    } finally {
      if (--resident.users === 0) this.#residents.delete(id)
    }
  }

  /** Writes a new task, whose log stays in memory until its first use ends. */
  add(parent: TaskRecord | undefined, blueprint: Blueprint, { key, source, delegated }: Placement): TaskRecord {
    const { kind, label, spec, facts, service, input } = blueprint
    const id = parent ? `${this.run.id}.${this.#records.size}` : this.run.id
    const depth = (parent?.depth ?? 0) + (delegated ? 1 : 0)
    const scope = inherit(parent?.scope ?? {}, blueprint.scope)
    const created = { parent: parent?.id ?? null, kind, key, label, depth, service, scope, spec, facts }
    const event = this.#stamp(id, 0, { type: 'created', ...created })
    const state = advance(this.run, event) as TaskState
    this.#index(state.record)
    this.#residents.set(id, { state, users: 0 })
    this.#log.append(event, state.record)
    if (input) this.write(state, { type: 'message', ...input, source })
    return state.record
  }

  /** Checks an event against the task's state and its followers, and only then writes it. */
  write<D extends Draft>(state: TaskState, draft: D): Event<D['type']> {
    const { id } = state.record
    if (this.get(id) !== state.record) throw new Error(`${id} was written to by work that outlived it`)
    const event = this.#stamp(id, state.log.length, draft)
    state.check(event)
    for (const follower of this.#followers.get(id) ?? []) follower.apply(event)
    advance(this.run, event, state)
    this.#log.append(event, state.record)
    this.notify(state)
    return event as Event<D['type']>
  }

  /** Has all that waits on a task look again. */
  notify(state: TaskState): void {
    for (const watcher of this.#watchers.get(state.record.id) ?? []) watcher(state)
  }

  writeRun(draft: Draft<EventType & `run.${string}`>): void {
    const event = this.#stamp(RUN_LOG, this.run.n, draft)
    advance(this.run, event)
    this.#log.append(event)
  }

  follow(id: string, follower: Follower): void {
    this.#followers.set(id, [...(this.#followers.get(id) ?? []), follower])
  }

  unfollow(id: string): void {
    this.#followers.delete(id)
  }

  /** Calls back after each of a task's events, until the returned function is called. */
  watch(id: string, watcher: (state: TaskState) => void): () => void {
    const watchers = this.#watchers.get(id) ?? new Set()
    this.#watchers.set(id, watchers.add(watcher))
    return () => {
      if (watchers.delete(watcher) && !watchers.size) this.#watchers.delete(id)
    }
  }

  #stamp(task: string, n: number, draft: Draft): Event {
    return { ...draft, task, n, seq: this.run.seq + 1, at: Math.max(Date.now(), this.run.updatedAt) }
  }

  async #load(id: string): Promise<TaskState> {
    const state = foldTask(id, await this.#log.read(id))
    if (state.record.n < this.get(id).n) throw damaged(`The log of ${id} is missing its event ${state.record.n}.`)
    this.#records.set(id, state.record)
    return state
  }

  #index(record: TaskRecord): void {
    this.#records.set(record.id, record)
    if (record.parent === null) return
    const siblings = this.#children.get(record.parent) ?? new Map<string, string>()
    this.#children.set(record.parent, siblings.set(record.key, record.id))
  }
}
