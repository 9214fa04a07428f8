import type { Event, EventTypes, Facts, Message, Question, Source } from './events.ts'
import {
  addUsage,
  hasEnded,
  type Json,
  NO_USAGE,
  type Outcome,
  type Reason,
  type Status,
  type Usage,
} from './values.ts'

/** What is known of a task without its log. It is small: a run keeps one in memory for every task it ever had. */
export interface TaskRecord extends Omit<EventTypes['created'], 'spec' | 'facts'> {
  id: string
  /** Never `paused` or `interrupted`: those belong to the run. */
  status: Status
  reason?: Reason
  /** Its own, without its children's. */
  usage: Usage
  facts: Facts
  questions?: Question[]
  stoppedBy?: Source['from']
  /** Nothing under it may work. */
  held?: true
  /** Neither it nor anything under it may work. */
  shelved?: true
  replaced?: true
  createdAt: number
  startedAt?: number
  endedAt?: number
  /** The length of its log. */
  n: number
  /** The `seq` of the event that last gave it work. */
  openedSeq: number
  /** What it was last seen doing. This alone is not from the log. */
  activity?: { text: string; waiting: boolean }
}

export interface Ending {
  /** The position of the `ended` event. */
  n: number
  outcome: Outcome
  /** The messages that it does not answer, because they were still in the inbox. */
  unheard: number[]
}

export const wakes = (message: Message): boolean => message.delivery !== 'quiet'

/** Whether a message that is still in the inbox sets a task to work again. News of its children never undoes a failure. */
export const reopens = (message: Message, outcome: Outcome): boolean =>
  wakes(message) && !(outcome.status === 'failed' && (message.notice || message.source.from === 'child'))

/** The kernel's fold of one task's log. `apply` throws, changing nothing, if the event cannot come next. */
export class TaskState {
  readonly record: TaskRecord
  readonly spec: unknown
  readonly log: Event[]
  readonly endings: Ending[] = []
  readonly inbox = new Map<number, Message>()
  /** The positions of the messages that have a key. */
  readonly accepted = new Map<string, number>()
  readonly answers = new Map<string, Json | undefined>()
  /** Whether it has taken a message since it last ended. */
  hasHeard = false

  constructor(first: Event) {
    if (first.type !== 'created' || first.n !== 0) throw new Error('a log must begin with its task’s creation')
    const { task: id, parent, kind, key, label, depth, service, scope, facts = {}, at, seq } = first
    const fresh = { status: 'waiting', usage: NO_USAGE, createdAt: at, n: 1, openedSeq: seq } as const
    this.record = { id, parent, kind, key, label, depth, service, scope, facts, ...fresh }
    this.spec = first.spec
    this.log = [first]
  }

  /** The ending that answers the message at this position, or without one the ending that leaves nothing to do. */
  endingFor(input?: number): Ending | undefined {
    if (input === undefined) return hasEnded(this.record.status) ? this.endings.at(-1) : undefined
    return this.endings.find(({ n, unheard }) => n > input && !unheard.includes(input))
  }

  check(event: Event): void {
    if (event.n !== this.log.length) throw new Error(`event ${this.log.length} is missing`)
    const ended = hasEnded(this.record.status)
    switch (event.type) {
      case 'created':
        throw new Error('the task exists already')
      case 'heard':
      case 'dropped':
        if (!event.messages.every((n) => this.inbox.has(n))) throw new Error('the message is not in the inbox')
        return
      case 'answered':
        if (!this.record.questions?.some(({ key }) => key === event.key)) throw new Error('no such question is open')
        return
      case 'stopping':
      case 'interrupted':
      case 'ended':
        if (ended) throw new Error('the task has ended already')
    }
  }

  apply(event: Event): void {
    this.check(event)
    const { record } = this
    record.n = this.log.push(event)
    switch (event.type) {
      case 'message':
        this.inbox.set(event.n, event)
        if (event.key) this.accepted.set(event.key, event.n)
        if (wakes(event) && hasEnded(record.status)) this.#reopen(event)
        return
      case 'dropped':
        for (const n of event.messages) this.inbox.delete(n)
        return
      case 'heard':
        for (const n of event.messages) this.inbox.delete(n)
        this.hasHeard = true
        break
      case 'spent':
        record.usage = addUsage(record.usage, event.usage)
        break
      case 'noted':
        record.facts = { ...record.facts, ...event.facts }
        break
      case 'asked': {
        const { key, kind, text, schema } = event
        record.questions = [...(record.questions ?? []), { key, kind, text, schema }]
        break
      }
      case 'answered':
        this.answers.set(event.key, event.value)
        record.questions = record.questions?.filter(({ key }) => key !== event.key)
        return
      case 'interrupted':
        record.questions = undefined
        return
      case 'reopened':
        this.#reopen(event)
        return
      case 'held':
        record.held = event.held || undefined
        return
      case 'shelved':
        record.shelved = event.shelved || undefined
        return
      case 'replaced':
        record.replaced = event.replaced || undefined
        return
      case 'stopping':
        record.status = 'stopping'
        record.stoppedBy = event.by.from
        record.reason = event.failure
        return
      case 'ended':
        this.#end(event)
        return
    }
    // Whatever a task writes by itself shows that it is at work.
    if (record.status === 'waiting') record.status = 'running'
    record.startedAt ??= event.at
  }

  #end(event: Event<'ended'>): void {
    const { record } = this
    const { outcome } = event
    this.endings.push({ n: event.n, outcome, unheard: [...this.inbox.keys()] })
    this.hasHeard = false
    record.status = outcome.status
    record.reason = outcome.status === 'completed' ? undefined : outcome.reason
    record.endedAt = event.at
    record.questions = record.activity = record.held = record.shelved = undefined
    if ([...this.inbox.values()].some((message) => reopens(message, outcome))) this.#reopen(event)
  }

  #reopen({ seq }: Event): void {
    const { record } = this
    record.status = 'waiting'
    record.openedSeq = seq
    record.reason = record.endedAt = record.stoppedBy = undefined
  }
}
