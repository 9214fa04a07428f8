import type { Turn } from '../agent/provider.ts'
import type { AgentTask } from '../agent/spec.ts'
import { type Json, tokensOf, type Usage } from '../kernel/values.ts'
import type { Workspace } from '../workspace/types.ts'
import type { Memory } from './memory.ts'

interface Listener {
  /** The vendor is between two steps. */
  stepped(): void
  /** It has paid for another reply. */
  paid(): void
}

/** Less than this is the rounding of two sums, and no cost. */
const LEAST_USD = 1e-9

/** Where a vendor's driver puts what the program reports, in terms that all vendors share. */
export class Reporter {
  /** The program has got as far as a session. */
  began = false
  readonly #task: AgentTask
  readonly #workspace: Workspace
  readonly #memory: Memory
  readonly #signal: AbortSignal
  readonly #listener: Listener
  readonly #running = new Map<string, { tool: string; input: Json }>()
  #ranTools = false
  #lastHeard = performance.now()

  constructor({ task, services }: Turn, memory: Memory, signal: AbortSignal, listener: Listener) {
    this.#task = task
    this.#workspace = services.workspace
    this.#memory = memory
    this.#signal = signal
    this.#listener = listener
  }

  /** What the ledger holds for the session. */
  get counted(): Usage {
    return this.#memory.counted
  }

  /** A long tool is never silence. */
  get silentMs(): number {
    return this.#running.size ? 0 : performance.now() - this.#lastHeard
  }

  alive(): void {
    this.#lastHeard = performance.now()
  }

  session(id: string): void {
    this.alive()
    this.began = true
    if (id !== this.#memory.session) this.#task.write({ type: 'vendor.session', id })
  }

  /** A piece of the text that it is writing. */
  stream(text: string): void {
    this.alive()
    this.#task.stream(text)
  }

  said(text: string): void {
    this.alive()
    if (text.trim()) this.#task.write({ type: 'agent.activity', text })
  }

  /** It may be called again for the same id, as more of the input becomes known. */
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

  /** No reply is being written. If its tools have all run, that is the end of a step. */
  rested(): void {
    if (this.#running.size || !this.#ranTools || this.#signal.aborted) return
    this.#ranTools = false
    this.#task.write({ type: 'vendor.step' })
    this.#task.show('thinking')
    this.#listener.stepped()
  }

  /** It waits to repeat a request, so it can be stopped at no loss. */
  retrying(why: string): void {
    this.#task.show(`a retry (${why})`, true)
    if (!this.#running.size && this.#task.attempt.cutShort) this.#listener.stepped()
  }

  spend(usage: Usage, model: string): void {
    if (!tokensOf(usage) && !usage.costUsd) return
    this.alive()
    this.#task.spend(usage, model)
    this.#listener.paid()
  }

  /** Counts what the session's total has beyond the ledger's. */
  total(total: Usage, model: string): void {
    const { counted } = this
    const beyond = (field: 'inputTokens' | 'cachedInputTokens' | 'outputTokens') =>
      Math.max(0, total[field] - counted[field])
    const usd = (total.costUsd ?? 0) - (counted.costUsd ?? 0)
    const usage = {
      inputTokens: beyond('inputTokens'),
      cachedInputTokens: beyond('cachedInputTokens'),
      outputTokens: beyond('outputTokens'),
    }
    this.spend({ ...total, ...usage, costUsd: usd > LEAST_USD ? usd : null }, model)
  }

  /** What it says while it is being stopped is no answer: its commands were ended under it. */
  answered(text: string, truncated = false): void {
    if (this.#signal.aborted) return
    this.#task.write({ type: 'vendor.reply', text, truncated: truncated || undefined })
  }

  /** The program is gone. */
  close(): void {
    for (const id of this.#running.keys()) this.finished(id, 'It was cut off.', true)
  }
}
