import { type Limits, LONGEST_TIMER_MS } from '../kernel/limits.ts'

type Pace = Pick<Limits, 'firstRetryMs' | 'longestRetryMs'>

/** After this many failures in a row, the provider is taken to be in trouble and every request is held. */
const STREAK = 3
/** What each success adds to the number of requests allowed at once: a quarter more with every round. */
const GROWTH = 0.25
/** People are told of a provider's trouble this often at most, however many requests it holds up. */
const REMINDER_MS = 600_000

/** The wait after so many failures. It doubles, and varies so that agents do not come back in step. */
export const backOff = (failures: number, pace: Pace): number =>
  Math.min(pace.firstRetryMs * 2 ** (failures - 1), pace.longestRetryMs) * (1 - Math.random() / 4)

/**
 * What all the requests to one provider pass through. It stands wide open until the provider pushes back. Then it
 * shuts for a while, reopens for as many requests at once as the provider was still serving, and widens with success.
 */
export class Gate {
  readonly #pace: Pace
  readonly #queue = new Set<() => void>()
  #inside = 0
  #width = Number.POSITIVE_INFINITY
  #opensAt = 0
  #toldAt = Number.NEGATIVE_INFINITY
  #timer?: NodeJS.Timeout
  /** Since the last success. */
  #trouble?: { since: number; failures: number; shuttings: number }

  constructor(pace: Pace) {
    this.#pace = pace
  }

  get shutForMs(): number {
    return Math.max(0, this.#opensAt - performance.now())
  }

  /** How long nothing has succeeded, leaving out the wait for a quota's reset. */
  get failingForMs(): number {
    return this.#trouble ? performance.now() - this.#trouble.since : 0
  }

  get #hasRoom(): boolean {
    return this.#inside + 1 <= this.#width && !this.shutForMs
  }

  /** Whether the gate is shut and people have not lately been told so. The caller that gets true must tell them. */
  hasNews(): boolean {
    if (!this.shutForMs || performance.now() - this.#toldAt < REMINDER_MS) return false
    this.#toldAt = performance.now()
    return true
  }

  tryEnter(): boolean {
    if (this.#queue.size || !this.#hasRoom) return false
    this.#inside++
    return true
  }

  /** Waits for room. Requests are let in in the order in which they came. */
  enter(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted()
      const admit = () => {
        signal.removeEventListener('abort', giveUp)
        resolve()
      }
      const giveUp = () => {
        this.#queue.delete(admit)
        this.#admit()
        reject(signal.reason)
      }
      signal.addEventListener('abort', giveUp, { once: true })
      this.#queue.add(admit)
      this.#admit()
    })
  }

  leave(): void {
    this.#inside--
    this.#admit()
  }

  succeeded(): void {
    this.#trouble = undefined
    this.#width += GROWTH
  }

  /** Called before the failed request leaves. `busy` is the provider's own word that it has too much to do. */
  failed({ busy, waitMs }: { busy?: boolean; waitMs?: number }): void {
    const now = performance.now()
    this.#trouble ??= { since: now, failures: 0, shuttings: 0 }
    const trouble = this.#trouble
    if (++trouble.failures < STREAK && !busy) return
    // Requests that were sent together fail together, and must double the wait only once.
    if (!this.shutForMs || !trouble.shuttings) trouble.shuttings++
    const wait =
      waitMs === undefined ? backOff(trouble.shuttings, this.#pace) : Math.max(waitMs, this.#pace.firstRetryMs)
    this.#opensAt = Math.max(this.#opensAt, now + wait)
    this.#width = Math.max(1, this.#inside - 1)
    // A wait that is longer than any back-off is for a quota's reset, and does not count towards an outage.
    if (wait > this.#pace.longestRetryMs) trouble.since = this.#opensAt
  }

  /** The timer runs only while somebody waits, so it never keeps a paused process alive. */
  #admit(): void {
    clearTimeout(this.#timer)
    for (const admit of this.#queue) {
      const wait = this.shutForMs
      if (wait) this.#timer = setTimeout(() => this.#admit(), Math.min(Math.ceil(wait), LONGEST_TIMER_MS))
      if (wait || !this.#hasRoom) return
      this.#queue.delete(admit)
      this.#inside++
      admit()
    }
  }
}
