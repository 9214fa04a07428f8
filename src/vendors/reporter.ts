import type { Turn } from '../agent/provider.ts'
import type { AgentTask } from '../agent/spec.ts'
import { type Json, tokensOf, type Usage } from '../kernel/values.ts'
import type { Workspace } from '../workspace/types.ts'
import type { SessionState } from './state.ts'

interface Listener {
  /** The vendor is between two steps. */
  betweenSteps(): void
  /** The vendor has paid for another reply. */
  paid(): void
}

type Tokens = Pick<Usage, 'inputTokens' | 'cachedInputTokens' | 'outputTokens'>

/** A smaller difference between two sums of dollars comes from rounding, and is no cost. */
const LEAST_USD = 1e-9

/** Where a vendor's driver puts what the program reports, in terms that all vendors share. */
export class Reporter {
  /** The program has got as far as a session. */
  began = false
  readonly #task: AgentTask
  readonly #workspace: Workspace
  readonly #state: SessionState
  readonly #signal: AbortSignal
  readonly #listener: Listener
  readonly #running = new Map<string, { tool: string; input: Json }>()
  #ranTools = false
  #lastHeard = performance.now()

  constructor({ task, services }: Turn, state: SessionState, signal: AbortSignal, listener: Listener) {
    this.#task = task
    this.#workspace = services.workspace
    this.#state = state
    this.#signal = signal
    this.#listener = listener
  }

  /** What the ledger holds for the session. */
  get counted(): Usage {
    return this.#state.counted
  }

  /** How long the program has said nothing. While one of its tools runs, it is not silent. */
  get silentMs(): number {
    return this.#running.size ? 0 : performance.now() - this.#lastHeard
  }

  alive(): void {
    this.#lastHeard = performance.now()
  }

  session(id: string): void {
    this.alive()
    this.began = true
    if (id !== this.#state.session) this.#task.write({ type: 'vendor.session', id })
  }

  /** A piece of the text that the vendor is writing. */
  stream(text: string): void {
    this.alive()
    this.#task.stream(text)
  }

  said(text: string): void {
    this.alive()
    if (text.trim()) this.#task.write({ type: 'agent.activity', text })
  }

  /** One of the vendor's tools has started. Call it again for the same id as more of the input becomes known. */
  started(id: string, tool: string, input: Json): void {
    this.alive()
    this.#running.set(id, { tool, input })
    const subject = Object.values(input ?? {}).find((value) => typeof value === 'string') ?? ''
    this.#task.show(`${tool} ${subject.slice(0, 200)}`.trim())
  }

  finished(id: string, output: string, failed = false): void {
    const call = this.#running.get(id)
    if (!call) return
    this.alive()
    this.#running.delete(id)
    this.#ranTools = true
    const error = failed || undefined
    this.#task.write({ type: 'agent.activity', ...call, output: this.#workspace.preview(output), error })
  }

  /** Call it whenever no reply is being written. If the last reply's tools have all run, a step has ended. */
  replyEnded(): void {
    if (this.#running.size || !this.#ranTools || this.#signal.aborted) return
    this.#ranTools = false
    this.#task.write({ type: 'vendor.step' })
    this.#task.show('thinking')
    this.#listener.betweenSteps()
  }

  /** The vendor waits to repeat a request, so a pause can stop it at no loss. */
  retrying(why: string): void {
    this.#task.show(`a retry (${why})`, true)
    if (!this.#running.size && this.#task.attempt.cutShort) this.#listener.betweenSteps()
  }

  spend(usage: Usage, model: string): void {
    if (!tokensOf(usage) && !usage.costUsd) return
    this.alive()
    this.#task.spend(usage, model)
    this.#listener.paid()
  }

  /** The tokens of a session's total that the ledger does not hold yet. */
  uncounted(total: Tokens): Tokens {
    const beyond = (field: keyof Tokens) => Math.max(0, total[field] - this.counted[field])
    return {
      inputTokens: beyond('inputTokens'),
      cachedInputTokens: beyond('cachedInputTokens'),
      outputTokens: beyond('outputTokens'),
    }
  }

  /** Brings the ledger up to the session's total, in tokens and in dollars. */
  total(total: Usage, model: string): void {
    const usd = (total.costUsd ?? 0) - (this.counted.costUsd ?? 0)
    this.spend({ ...total, ...this.uncounted(total), costUsd: usd > LEAST_USD ? usd : null }, model)
  }

  /** What a vendor says while it is being stopped is no answer, because its commands were ended under it. */
  answered(text: string, truncated = false): void {
    if (this.#signal.aborted) return
    this.#task.write({ type: 'vendor.reply', text, truncated: truncated || undefined })
  }

  /** Call it once the program is gone, to record the tools that never finished. */
  close(): void {
    for (const id of this.#running.keys()) this.finished(id, 'It was cut off.', true)
  }
}
