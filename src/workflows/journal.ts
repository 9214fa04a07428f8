import type { Event } from '../kernel/events.ts'
import type { Budget, Code, Delivery } from './vm/protocol.ts'

export type Answer = Event<'workflow.answer'>

/** One result that the script was given. */
export interface Entry {
  call: number
  answer: Answer
  budget: Budget
  /** When the latest pass began whose change to the workspace the script has heard of, up to and with this result. */
  changedIn: number
}

export const deliveryOf = ({ call, answer: { value, error }, budget }: Entry): Delivery => ({
  call,
  value,
  error,
  budget,
})

/**
 * A workflow's log as a series of passes. A pass is one execution of the script from its first line. It outlives
 * crashes and pauses, because its entries replay it exactly. An order ends it, and its answers become the saved ones.
 * Moments are `seq` numbers.
 */
export class Journal {
  readonly passes: Event<'workflow.pass'>[] = []
  script: Code
  /** The moment at which a person last gave a script. Nested scripts are read again after it. */
  edition = 0
  entries: Entry[] = []
  /** The latest answer to each call of the earlier passes, in the order of delivery. */
  saved = new Map<string, Answer>()
  told = 0
  /** The ids of the calls that have paused the run. */
  readonly pauses = new Set<string>()
  readonly warnings = new Set<string>()
  readonly #log: readonly Event[]

  constructor(log: readonly Event[], script: Code) {
    this.#log = log
    this.script = script
  }

  get pass(): Event<'workflow.pass'> {
    const pass = this.passes.at(-1)
    if (!pass) throw new Error('no pass has begun')
    return pass
  }

  /** What was seen before this moment is out of date, for a script that has been given so many results. */
  staleBefore(results: number): number {
    return this.entries[results - 1]?.changedIn ?? 0
  }

  apply(event: Event): void {
    switch (event.type) {
      case 'workflow.pass':
        this.#begin(event)
        break
      case 'workflow.answer':
        this.#enter(event, event)
        break
      case 'workflow.reuse': {
        const answer = this.#log[event.answer]
        if (answer?.type !== 'workflow.answer') throw new Error(`event ${event.answer} is not an answer`)
        this.#enter(event, answer)
        break
      }
      case 'workflow.paused':
        this.pauses.add(event.id)
        break
      case 'workflow.told':
        this.told = event.count
        break
      case 'said':
        if (event.level === 'warning') this.warnings.add(event.text)
    }
  }

  #begin(pass: Event<'workflow.pass'>): void {
    const saved = new Map(this.entries.map(({ answer }) => [answer.id, answer]))
    // A pass that stopped early has not made the answers that it never reached worthless.
    for (const [id, answer] of this.saved) if (!saved.has(id)) saved.set(id, answer)
    this.saved = saved
    this.entries = []
    this.told = 0
    this.passes.push(pass)
    if (!pass.script) return
    this.script = pass.script
    this.edition = pass.seq
  }

  #enter({ call, budget }: { call: number; budget: Budget }, answer: Answer): void {
    const madeIn = this.passes.findLast(({ seq }) => seq < answer.seq)
    if (!madeIn) throw new Error('no pass has begun')
    const changedIn = Math.max(this.staleBefore(this.entries.length), answer.changed === 'workspace' ? madeIn.seq : 0)
    this.entries.push({ call, answer, budget, changedIn })
  }
}
