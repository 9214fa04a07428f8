import type { Request } from './calls.ts'
import type { Answer, Journal } from './journal.ts'

/** A call that the script has made, and has yet to get a result for. */
export interface Call<R extends Request = Request> {
  number: number
  /** The same in every pass that makes this request for the same time. */
  id: string
  request: R
  phase?: string
  stack: string
  /** What was seen of the workspace before this moment is out of date for it. */
  staleBefore: number
}

/** The rule for all that an earlier pass did: work is never redone, and observations are refreshed. */
export function stillHolds(
  earlier: { seq: number; failed?: boolean; changed?: string },
  { request, staleBefore }: Call,
  retryFailed = false,
): boolean {
  if (earlier.failed && retryFailed) return false
  if ('options' in request && request.options.cache === false) return false
  const looksAtWorkspace = request.op !== 'pause' && request.op !== 'workflow'
  return !looksAtWorkspace || earlier.changed !== undefined || earlier.seq >= staleBefore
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

  /** The first claim and those that follow it with no gap. The script may yet ask for what lies in a gap. */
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
