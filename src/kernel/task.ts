import { Attempt } from './attempt.ts'
import { BatonError } from './errors.ts'
import type { Draft, Event, Facts, Letter, Message, Question, Source } from './events.ts'
import type { Blueprint } from './kind.ts'
import { replay } from './replay.ts'
import type { Run } from './run.ts'
import type { Scope } from './scope.ts'
import type { Ending, TaskRecord, TaskState } from './task-state.ts'
import type { Follower } from './tree.ts'
import { hasEnded, type Json, type Pause, type Reason, type Usage } from './values.ts'

/** In whose name a parent writes to its child, if not in its own. */
export type Voice = 'goal' | 'runtime'

/** A task as its kind sees it: its own log and inbox, the four verbs, and the run's limits. */
export class Task<Spec = unknown> {
  readonly run: Run
  readonly attempt = new Attempt()
  /** Checked before each request under this task, so that it can hold its subtree to a lower budget. */
  guard?: () => Pause | undefined
  readonly #state: TaskState

  constructor(run: Run, state: TaskState) {
    this.run = run
    this.#state = state
  }

  get id(): string {
    return this.record.id
  }

  get record(): Readonly<TaskRecord> {
    return this.#state.record
  }

  get spec(): Spec {
    return this.#state.spec as Spec
  }

  get scope(): Scope {
    return this.record.scope
  }

  get signal(): AbortSignal {
    return this.attempt.signal
  }

  // The log

  get log(): readonly Event[] {
    return this.#state.log
  }

  /** Appends an event. All that is written in one tick is committed together. */
  write<D extends Draft>(draft: D): Event<D['type']> {
    return this.run.tree.write(this.#state, draft)
  }

  /** To be awaited before any effect that depends on what was written. Rejects if the task may not go on. */
  async commit(): Promise<void> {
    await this.run.commit()
    this.attempt.check()
  }

  /** Feeds a fold the log so far, and from now on each event before it is written. */
  follow<F extends Follower>(follower: F): F {
    replay(this.log, (event) => follower.apply(event))
    this.run.tree.follow(this.id, follower)
    return follower
  }

  note(facts: Facts): void {
    this.write({ type: 'noted', facts })
  }

  say(text: string, level: 'info' | 'warning' = 'info'): void {
    this.write({ type: 'said', text, level })
  }

  /** Tells onlookers what the task is doing, or waiting for. */
  show(text: string, waiting = false): void {
    this.run.show(this.#state.record, text, waiting)
  }

  timed(request: { model: string; ms: number; usage?: Usage; fault?: string }): void {
    this.run.observers.emit({ type: 'requested', task: this.id, ...request })
  }

  stream(text: string, restart?: true): void {
    this.run.observers.emit({ type: 'text', task: this.id, text, restart })
  }

  // The inbox

  get inbox(): Message[] {
    return [...this.#state.inbox.values()]
  }

  hear(messages: readonly Message[], previews?: Record<number, string>): void {
    if (messages.length) this.write({ type: 'heard', messages: messages.map(({ n }) => n), previews })
  }

  /** Waits, holding no slot, until something that is written to this task makes `holds` true. */
  async when(holds: () => boolean): Promise<void> {
    if (!holds()) await this.#idle(this.id, () => holds() || undefined)
  }

  /** Puts a question where every front door can see it, unless it was put before. */
  pose(question: Question): void {
    if (this.answerTo(question.key) !== undefined) return
    if (!this.record.questions?.some(({ key }) => key === question.key)) this.write({ type: 'asked', ...question })
  }

  /** Closes a question that no longer needs an answer. It may be put again. */
  withdraw(key: string): void {
    if (this.record.questions?.some((each) => each.key === key)) this.write({ type: 'answered', key })
  }

  answerTo(key: string): Json | undefined {
    return this.#state.answers.get(key)
  }

  /** Waits for a person, however long that takes. */
  async ask(question: Question): Promise<Json> {
    this.pose(question)
    this.show(question.kind === 'approval' ? 'an approval' : 'an answer', true)
    await this.when(() => this.answerTo(question.key) !== undefined)
    return this.answerTo(question.key) ?? null
  }

  // The verbs

  get children(): TaskRecord[] {
    return this.run.tree.children(this.id)
  }

  /** The child that was spawned under this key. Look before preparing one, since a check may no longer pass. */
  child(key: string): TaskRecord | undefined {
    return this.run.tree.child(this.id, key)
  }

  /** Starts a child and gives its id. A key that was used before gives that child, and starts nothing. */
  spawn(key: string, blueprint: Blueprint, options: { delegated?: boolean; voice?: Voice } = {}): string {
    const known = this.child(key)
    if (known) return known.id
    this.attempt.check()
    return this.run.scheduler.add(this.record, blueprint, {
      key,
      delegated: options.delegated,
      source: this.#as(options.voice),
    })
  }

  /** Sends to a child, and gives the position of the message, which `wait` takes. */
  async send(child: string, letter: Letter, voice?: Voice): Promise<number> {
    return this.run.scheduler.deliver(this.own(child, 'child').id, letter, this.#as(voice))
  }

  /** Passes a message on to a child under its original source. */
  async forward(child: string, { text, delivery, source, n }: Message): Promise<number> {
    return this.run.scheduler.deliver(this.own(child, 'child').id, { text, delivery, key: `${this.id}#${n}` }, source)
  }

  async report(letter: Letter): Promise<number> {
    if (this.record.parent === null) throw new BatonError('invalid', 'There is no parent to report to.')
    return this.run.scheduler.deliver(this.record.parent, letter, { from: 'child', task: this.id })
  }

  /**
   * Waits, holding no slot, for the ending that answers the message at `input`; 0 is the first ending. Without
   * `input`, waits until the descendant has nothing left to do. A wait may be abandoned: it takes nothing.
   */
  async wait(id: string, input?: number): Promise<Ending> {
    return this.#idle(this.own(id, 'descendant').id, (state) => state.endingFor(input))
  }

  /** Takes the notice of an ending out of the inbox, because the task has learned of it another way. */
  collect(id: string, { n }: Ending): void {
    const told = this.inbox.find(({ notice }) => notice?.task === id && notice.ending === n)
    if (told) this.write({ type: 'dropped', messages: [told.n] })
  }

  /**
   * Stops a descendant and all under it, or with `turnOnly` just its turn. `wait` tells when it is gone.
   * With `failure`, such as a timeout, it ends as failed.
   */
  async stop(id: string, { turnOnly, failure }: { turnOnly?: boolean; failure?: Reason } = {}): Promise<void> {
    this.own(id, 'descendant')
    await (turnOnly ? this.run.scheduler.interrupt(id, this.#as()) : this.run.scheduler.stop(id, this.#as(), failure))
  }

  /** Pauses everything under this task, as a person's pause would, or lets it go on. It lasts until the task ends. */
  hold(held: boolean): void {
    if (held === Boolean(this.record.held)) return
    this.write({ type: 'held', held })
    for (const { id } of this.run.tree.descendants(this.id)) {
      if (held) this.run.scheduler.active(id)?.attempt.abort()
      else this.run.scheduler.wake(id)
    }
  }

  /** Keeps a child and all under it from working, or lets them go on. A request or command in flight is awaited and kept. */
  async shelve(id: string, shelved: boolean): Promise<void> {
    const { tree, scheduler } = this.run
    if (shelved === Boolean(this.own(id, 'child').shelved)) return
    await tree.use(id, (state) => hasEnded(state.record.status) || tree.write(state, { type: 'shelved', shelved }))
    for (const each of [tree.get(id), ...tree.descendants(id)]) {
      if (shelved) scheduler.active(each.id)?.attempt.drain()
      else scheduler.wake(each.id)
    }
  }

  /** Marks a descendant and all under it as replaced by a later attempt, stopping what still runs. */
  async replace(id: string): Promise<void> {
    await this.run.scheduler.stop(this.own(id, 'descendant').id, { from: 'runtime' })
    await this.#mark(id, true)
  }

  /** Makes what was replaced count again. */
  async reinstate(id: string): Promise<void> {
    await this.#mark(this.own(id, 'descendant').id, false)
  }

  /** A descendant's log. */
  async read(id: string): Promise<readonly Event[]> {
    return this.run.tree.use(this.own(id, 'descendant').id, ({ log }) => log)
  }

  /** Ids are guessable, so this is the boundary. It does not tell a stranger's id from one that does not exist. */
  own(id: string, relation: 'child' | 'descendant'): TaskRecord {
    const { tree } = this.run
    const other = tree.find(id)
    if (other?.parent === this.id) return other
    if (other && relation === 'descendant' && tree.ancestors(id).some((each) => each.id === this.id)) return other
    const yours = (relation === 'child' ? this.children : tree.descendants(this.id)).map((each) => each.id)
    const choices = yours.length ? `Yours are: ${yours.slice(-30).join(', ')}.` : 'You have none.'
    throw new BatonError('denied', `${JSON.stringify(id)} is not a ${relation} of yours. ${choices}`)
  }

  // The run's limits

  /** Waits for the right to work, and keeps it until the task waits for another or ends. */
  async takeSlot(): Promise<void> {
    this.attempt.check()
    const queued = this.run.slots.take(this, this.record.startedAt !== undefined)
    if (!queued) return
    if (this.record.status !== 'waiting') this.show('a slot', true)
    await this.attempt.until(queued)
  }

  /** Runs work that costs money: with a slot, with the log committed, and only while there is budget. */
  async request<T>(work: () => Promise<T>): Promise<T> {
    await this.takeSlot()
    await this.commit()
    const spent = this.run.overBudget(this.id)
    return spent ? this.pause(spent) : this.shield(work)
  }

  /** Runs work that a pause waits for instead of cutting it off, unless a person asked for the pause. */
  shield<T>(work: () => Promise<T>): Promise<T> {
    return this.attempt.shield(work)
  }

  spend(usage: Usage, model: string): void {
    this.write({ type: 'spent', usage, model })
  }

  /** Pauses the whole run, and rejects so that this task unwinds. */
  async pause(reason: Pause): Promise<never> {
    this.run.pause(reason)
    this.attempt.check()
    throw new Error('A paused run left a task working.')
  }

  async #mark(id: string, replaced: boolean): Promise<void> {
    const { tree } = this.run
    for (const each of [tree.get(id), ...tree.descendants(id)])
      if (replaced !== Boolean(each.replaced))
        await tree.use(each.id, (state) => tree.write(state, { type: 'replaced', replaced }))
  }

  #as(voice?: Voice): Source {
    return voice === 'runtime' ? { from: voice } : { from: voice ?? 'parent', task: this.id }
  }

  async #idle<T>(id: string, look: (state: TaskState) => T | undefined): Promise<T> {
    const { tree, slots } = this.run
    let unwatch = () => {}
    const found = new Promise<T>((resolve, reject) => {
      const watcher = (state: TaskState) => {
        const result = look(state)
        if (result !== undefined) resolve(result)
      }
      unwatch = tree.watch(id, watcher)
      tree.use(id, watcher).catch(reject)
    })
    slots.release(this)
    return this.attempt.until(found).finally(unwatch)
  }
}
