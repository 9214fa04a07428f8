/** The life of one call of a kind's `run`: how it is ended early, and what it is waiting for meanwhile. */
export class Attempt {
  #controller?: AbortController
  /** Listeners on one signal cost time in proportion to their number, and a workflow has thousands of waits. */
  readonly #waits = new Set<(reason: unknown) => void>()
  #shields = 0
  #draining = false
  #aborted?: Error

  /** Made on demand: a task that is queued has no use for one yet. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.#aborted) this.#controller.abort(this.#aborted)
    return this.#controller.signal
  }

  get aborted(): boolean {
    return this.#aborted !== undefined
  }

  /** Throws if nothing new may begin. */
  check(): void {
    if (this.#aborted || this.#draining) throw this.#aborted ?? ENDED
  }

  abort(): void {
    this.#aborted ??= ENDED
    this.#controller?.abort(this.#aborted)
    for (const reject of this.#waits) reject(this.#aborted)
    this.#waits.clear()
  }

  /** Aborts as soon as no shielded work is left. */
  drain(): void {
    this.#draining = true
    if (!this.#shields) this.abort()
  }

  /** Whether it was ended from outside, so that what it throws means nothing. */
  get cutShort(): boolean {
    return this.aborted || this.#draining
  }

  async shield<T>(work: () => Promise<T>): Promise<T> {
    this.check()
    this.#shields++
    try {
      return await work()
    } finally {
      if (--this.#shields === 0 && this.#draining) this.abort()
    }
  }

  /** The promise's result, or a rejection when the attempt is aborted. */
  until<T>(promise: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#aborted) reject(this.#aborted)
      else this.#waits.add(reject)
      promise.then(resolve, reject).then(() => this.#waits.delete(reject))
    })
  }
}

const ENDED = new DOMException('The task was paused, interrupted or stopped.', 'AbortError')
