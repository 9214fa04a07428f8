import type { Event } from '../../kernel/events.ts'
import type { RunEvent } from '../../kernel/observers.ts'
import { hasEnded } from '../../kernel/values.ts'
import type { Baton } from '../../library/baton.ts'
import type { RunHandle } from '../../library/handle.ts'
import { type Entry, transcriber } from '../../library/transcript.ts'
import { inReadingOrder } from '../view/entries.ts'
import { type Asked, questionsOf } from '../view/summary.ts'

/** What a chat is shown on. */
export interface Listener {
  /** `past` if it is from before this chat was opened. */
  entry(entry: Entry, past: boolean): void
  /** The reply that is being written, so far; empty once it is in the transcript or has been given up. */
  draft?(text: string): void
  /** Whether the agent is busy, or which questions are open, may have changed. */
  changed?(): void
}

/** A chat's run as both of its front ends see it: a transcript, whether it is the agent's turn, and the open questions. */
export class Conversation {
  readonly baton: Baton
  readonly handle: RunHandle
  questions: Asked[] = []
  readonly #transcribe = transcriber()
  readonly #order = inReadingOrder()
  /** The messages that will open a turn or join one. */
  readonly #unheard = new Set<number>()
  #inTurn = false
  #draft = ''
  #listener?: Listener
  /** What happens before the past has been read waits here. */
  readonly #early: RunEvent[] = []

  /** To be made at once when the run has started, so that it misses nothing. */
  constructor(baton: Baton, handle: RunHandle) {
    this.baton = baton
    this.handle = handle
    handle.subscribe((event) => (this.#listener ? this.#take(event, this.#listener) : this.#early.push(event)))
  }

  get busy(): boolean {
    return this.#inTurn || this.#unheard.size > 0
  }

  /** Tells the listener what has been said, and from then on what happens. */
  async begin(listener: Listener): Promise<void> {
    const { id } = this.handle
    const past: Event[] = []
    for await (const event of this.baton.events(id, { task: id })) past.push(event)
    this.questions = questionsOf(await this.handle.status())
    const first = this.#early.find((event) => 'seq' in event)?.seq ?? Number.POSITIVE_INFINITY
    // A question that is still open is shown last, where it is to be answered.
    const isOpen = (event: Event) => event.type === 'asked' && this.#find(event.task, event.key)
    const shown = past.filter((event) => event.seq < first && !isOpen(event))
    for (const event of shown) this.#follow(event, listener, true)
    this.#putQuestion(listener)
    this.#listener = listener
    for (const event of this.#early.splice(0)) this.#take(event, listener)
  }

  /** Ends the chat if all is quiet. Otherwise pauses it, which keeps the work in hand. */
  async leave(): Promise<void> {
    const { tasks } = await this.handle.status()
    const working = tasks.some(({ parent, status, service }) => parent !== null && !service && !hasEnded(status))
    await (this.busy || working ? this.handle.pause() : this.handle.endChat())
  }

  #find(task: string, key: string): Asked | undefined {
    return this.questions.find((each) => each.task === task && each.key === key)
  }

  #take(event: RunEvent, listener: Listener): void {
    if (!('seq' in event)) {
      if (event.type === 'text' && event.task === this.handle.id)
        this.#write(event.restart ? '' : this.#draft + event.text, listener)
      return
    }
    const { task } = event
    const [asking] = this.questions
    if (event.type === 'asked') {
      if (!this.#find(task, event.key)) this.questions.push(event)
    } else if (task === this.handle.id) this.#follow(event, listener, false)
    // Of the tasks under the agent, only what is meant for the person. Their results come to the agent as notices.
    else if (event.type === 'said' || event.type === 'answered')
      for (const entry of this.#transcribe(event)) listener.entry(entry, false)

    this.questions = this.questions.filter((each) => !closes(event, each))
    if (this.questions[0] !== asking) this.#putQuestion(listener)
    listener.changed?.()
  }

  /** One at a time, so that the question that was shown last is the one that gets the answer. */
  #putQuestion(listener: Listener): void {
    const [question] = this.questions
    if (question)
      listener.entry({ type: 'question', question, task: question.task, id: question.key, at: Date.now() }, false)
  }

  #follow(event: Event, listener: Listener, past: boolean): void {
    if (event.type === 'message' && event.delivery !== 'quiet') this.#unheard.add(event.n)
    if (event.type === 'heard' || event.type === 'dropped') for (const n of event.messages) this.#unheard.delete(n)
    if (event.type === 'heard') this.#inTurn = true
    if (event.type === 'agent.answer' || event.type === 'ended') this.#inTurn = false
    if (event.type === 'agent.reply' || event.type === 'agent.activity' || event.type === 'agent.answer')
      this.#write('', listener)

    const entries = this.#transcribe(event).filter(({ type }) => type !== 'ending')
    // In a chat a turn that fails does not end the task, so nothing else would tell of it.
    if (event.type === 'agent.answer' && event.outcome.status === 'failed')
      entries.push({ type: 'ending', outcome: event.outcome, id: `${event.seq}`, task: event.task, at: event.at })
    for (const entry of entries.flatMap(this.#order)) listener.entry(entry, past)
  }

  #write(draft: string, listener: Listener): void {
    this.#draft = draft
    listener.draft?.(draft)
  }
}

const closes = (event: Event, { task, key }: Asked): boolean =>
  event.task === task &&
  (event.type === 'interrupted' || event.type === 'ended' || (event.type === 'answered' && event.key === key))
