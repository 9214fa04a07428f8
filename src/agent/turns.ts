import type { Event, Message } from '../kernel/events.ts'
import type { JsonSchema, Outcome } from '../kernel/values.ts'
import { instructs, readHeard } from './inbox.ts'

export interface OpenTurn {
  messages: Message[]
  prompt: string
  /** The `seq` at which it opened. */
  seq: number
  interrupted?: true
}

/** An agent's log as a series of turns, whichever provider takes them. */
export class Turns {
  current?: OpenTurn
  /** The last turn's, until the task ends with it. */
  answer?: Outcome
  /** It binds the input that it came with until the ending that answers that input, whatever else is heard meanwhile. */
  schema?: JsonSchema
  /** Turns in a row that no instruction opened, and that each gave a child more work. */
  wakeUps = 0
  #ending?: Outcome
  readonly #log: readonly Event[]

  constructor(log: readonly Event[]) {
    this.#log = log
  }

  apply(event: Event): void {
    switch (event.type) {
      case 'heard':
        this.#hear(event)
        break
      case 'interrupted':
        if (this.current) this.current.interrupted = true
        break
      case 'agent.answer':
        if (!this.current) throw new Error('no turn is open')
        this.wakeUps = event.delegated && !this.current.messages.some(instructs) ? this.wakeUps + 1 : 0
        this.current = undefined
        this.answer = event.outcome
        break
      case 'agent.limit':
        this.wakeUps = 0
        break
      case 'reopened':
        this.answer = this.#ending
        break
      case 'ended':
        this.#ending = event.outcome
        this.current = this.answer = this.schema = undefined
    }
  }

  #hear(event: Event<'heard'>): void {
    const heard = readHeard(this.#log, event)
    const messages = heard.map(({ message }) => message)
    if (messages.some(instructs)) this.wakeUps = 0
    if (this.current) return
    this.current = { messages, prompt: heard.map(({ text }) => text).join('\n\n'), seq: event.seq }
    this.schema = messages.find(({ schema }) => schema)?.schema ?? this.schema
  }
}
