import { type Request, timeoutOf } from './calls.ts'
import type { Result } from './events.ts'
import type { Answer, Journal } from './journal.ts'

/** A call that the script has made, and has yet to get a result for. */
export interface Call<R extends Request = Request> {
  number: number
  /** The digest of the request, and a number that tells it from identical ones. It finds the call in a later pass. */
  id: string
  request: R
  phase?: string
  stack: string
  /** The moment of the latest change to the workspace that the script had heard of when it made the call, or 0. */
  lastChange: number
}

/** What an earlier pass did for a call, as of the moment `seq`. */
export type Earlier = Result & { seq: number }

/**
 * The rule for all that an earlier pass did: work is never redone, and observations are refreshed. A call that may be
 * either is taken for an observation, since a stale "the tests pass" does more harm than a call that is paid for twice.
 */
export function stillHolds(earlier: Earlier, { request, lastChange }: Call, journal: Journal): boolean {
  if (earlier.failed && (journal.pass.retryFailed || earlier.timeoutMs !== timeoutOf(request))) return false
  if ('options' in request && request.options.cache === false) return false
  if (request.op === 'pause' || request.op === 'workflow' || request.op === 'limit') return true
  const isWork = earlier.changed && !earlier.unsure && !(request.op === 'sh' && request.options.idempotent)
  if (isWork) return true
  // The script threw with the files as this command saw them, so a person may have mended what it complained of.
  const complained = request.op === 'sh' && Boolean((earlier.value as { exitCode?: number } | undefined)?.exitCode)
  if (complained && earlier.seq >= journal.gaveUpAfter) return false
  return earlier.seq >= journal.passAt(lastChange)
}

/**
 * Gives each call its id. Identical requests take their saved answers in order, with one exception: a call that follows
 * a change to the workspace skips the answers from before that change, if there is one from after it. Otherwise, once an
 * edit had dropped one run of the tests, each later run would get the result of the run before it.
 */
export class Ids {
  readonly #saved: Journal['saved']
  readonly #taken = new Set<string>()
  /** By digest, the first id that is free, and the first that is also no older than the last change. Both only advance. */
  readonly #cursors = new Map<string, { free: number; current: number }>()

  constructor({ saved }: Journal) {
    this.#saved = saved
  }

  take(digest: string, lastChange: number): string {
    const at = this.#cursors.get(digest) ?? { free: 0, current: 0 }
    this.#cursors.set(digest, at)
    // With nothing saved, as in a first pass, identical requests are simply counted.
    if (!this.#saved.size) return `${digest}.${at.free++}`
    const idAt = (index: number) => `${digest}.${index}`
    const isOlder = (id: string) => this.#saved.has(id) && (this.#saved.get(id)?.lastChange ?? 0) < lastChange
    while (this.#taken.has(idAt(at.free))) at.free++
    while (this.#taken.has(idAt(at.current)) || isOlder(idAt(at.current))) at.current++
    const id = idAt(this.#saved.has(idAt(at.current)) ? at.current : at.free)
    this.#taken.add(id)
    return id
  }
}

/** Saved answers that calls are waiting for. They go out in their first order, so the script takes its first path. */
export class Reuse {
  readonly #ranks: Map<string, number>
  readonly #claims = new Map<number, { call: Call; answer: Answer }>()
  /** No claim has a lower rank. */
  #cursor = 0

  constructor({ saved }: Journal) {
    this.#ranks = new Map([...saved.keys()].map((id, rank) => [id, rank]))
  }

  claim(call: Call, answer: Answer): void {
    const rank = this.#ranks.get(answer.id) ?? 0
    this.#claims.set(rank, { call, answer })
    this.#cursor = Math.min(this.#cursor, rank)
  }

  /** The first claim and those that follow it with no gap, since the script may yet ask for the answer in a gap. */
  next(): { call: Call; answer: Answer }[] {
    const run = []
    while (this.#claims.size && !this.#claims.has(this.#cursor)) this.#cursor++
    for (let claim = this.#claims.get(this.#cursor); claim; claim = this.#claims.get(this.#cursor)) {
      run.push(claim)
      this.#claims.delete(this.#cursor++)
    }
    return run
  }
}
