import type { SessionUpdate } from '@agentclientprotocol/sdk'
import type { RunEvent } from '../kernel/observers.ts'
import { addUsage, NO_USAGE, tokensOf, type Usage } from '../kernel/values.ts'

/** Tells a client how full the root agent's window is, and what the whole tree has cost. */
export class Meter {
  readonly #run: string
  readonly #send: (update: SessionUpdate) => void
  #spent = NO_USAGE
  #used = 0
  #size?: number

  constructor(run: string, send: (update: SessionUpdate) => void) {
    this.#run = run
    this.#send = send
  }

  /** Without a window, as when a vendor runs the agent, no update is sent: the protocol demands its size. */
  begin(contextWindow: number | undefined, spent = NO_USAGE): void {
    this.#size = contextWindow
    this.#spent = spent
  }

  follow(event: RunEvent): void {
    if (event.type !== 'spent') return
    this.#spent = addUsage(this.#spent, event.usage)
    if (event.task === this.#run) this.#used = tokensOf(event.usage)
    const { costUsd } = this.#spent
    const cost = costUsd === null ? undefined : { amount: costUsd, currency: 'USD' }
    if (this.#size) this.#send({ sessionUpdate: 'usage_update', used: this.#used, size: this.#size, cost })
  }

  /** A prompt's tokens, as the protocol's draft has them. There `inputTokens` leaves out the cached ones. */
  since(before: Usage = NO_USAGE) {
    const cachedReadTokens = this.#spent.cachedInputTokens - before.cachedInputTokens
    return {
      totalTokens: tokensOf(this.#spent) - tokensOf(before),
      inputTokens: this.#spent.inputTokens - before.inputTokens - cachedReadTokens,
      outputTokens: this.#spent.outputTokens - before.outputTokens,
      cachedReadTokens,
    }
  }
}
