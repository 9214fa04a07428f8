import type { Event } from '../kernel/events.ts'
import type { Task } from '../kernel/task.ts'
import { tokensOf } from '../kernel/values.ts'
import type { Budget, Code, Delivery } from './vm/protocol.ts'

export type Answer = Event<'workflow.answer'>

/** One result that the script was given. */
export interface Entry {
  call: number
  answer: Answer
  budget: Budget
  /** The moment of the latest change to the workspace that the script has heard of, up to and with this result. */
  lastChange: number
}

export const budgetOf = ({ run }: Task): Budget => ({
  total: run.settings.budgetTokens,
  spent: tokensOf(run.record.usage),
})

export const deliveryOf = ({ call, answer: { value, error }, budget }: Entry): Delivery => ({
  call,
  value,
  error,
  budget,
})

/**
 * A workflow's log as a series of passes. A pass is one execution of the script from its first line, and outlives
 * crashes and pauses, because its entries replay it exactly. An order (`resume --script` or `--retry-failed`) ends the
 * pass and begins the next, for which the answers so far are the saved ones. A moment is an event's `seq`.
 */
export class Journal {
  readonly passes: Event<'workflow.pass'>[] = []
  script: Code
  /** The moment at which a person last gave a script. Nested scripts are read again after it. */
  edition = 0
  entries: Entry[] = []
  /** The latest answer to each call of the earlier passes, in the order of delivery. */
  saved = new Map<string, Answer>()
  /** Under `--retry-failed` of a script that threw: the last change that it had heard of by then. */
  gaveUpAfter = Number.POSITIVE_INFINITY
  /** How many of this pass's `log` and `phase` calls have been passed on. */
  told = 0
  /** The ids of the calls that have paused the run. */
  readonly pauses = new Set<string>()
  readonly warnings = new Set<string>()
  readonly #log: readonly Event[]
  #threw = false

  constructor(log: readonly Event[], script: Code) {
    this.#log = log
    this.script = script
  }

  get pass(): Event<'workflow.pass'> {
    const pass = this.passes.at(-1)
    if (!pass) throw new Error('no pass has begun')
    return pass
  }

  /** The moment of the latest change to the workspace among this pass's first `results` results, or 0. */
  lastChange(results = this.entries.length): number {
    return this.entries[results - 1]?.lastChange ?? 0
  }

  /** When the pass that includes this moment began, or 0. */
  passAt(moment: number): number {
    return this.passes.findLast(({ seq }) => seq < moment)?.seq ?? 0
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
      case 'ended':
        this.#threw = event.outcome.status === 'failed'
        break
      case 'said':
        if (event.level === 'warning') this.warnings.add(event.text)
    }
  }

  #begin(pass: Event<'workflow.pass'>): void {
    const saved = new Map(this.entries.map(({ answer }) => [answer.id, answer]))
    // Answers that the last pass never reached are kept, since the next may ask for them.
    for (const [id, answer] of this.saved) if (!saved.has(id)) saved.set(id, answer)
    this.saved = saved
    this.gaveUpAfter = pass.retryFailed && this.#threw ? this.lastChange() : Number.POSITIVE_INFINITY
    this.#threw = false
    this.entries = []
    this.told = 0
    this.passes.push(pass)
    if (!pass.script) return
    this.script = pass.script
    this.edition = pass.seq
  }

  #enter({ call, budget }: { call: number; budget: Budget }, answer: Answer): void {
    const lastChange = Math.max(this.lastChange(), answer.changed === 'workspace' ? answer.seq : 0)
    this.entries.push({ call, answer, budget, lastChange })
  }
}
