import { addUsage, CHARS_PER_TOKEN, type Usage } from '../../kernel/values.ts'
import type { ReportedUsage } from './format.ts'

const tokensIn = (chars: number) => Math.ceil(chars / CHARS_PER_TOKEN)

/**
 * What an agent spends on one prompt. The protocol counts no tokens, so each reply is estimated from the text that has
 * passed through Baton, and the estimate is raised when the agent tells how full its window is.
 */
export class Estimate {
  /** The session's usage before this prompt. */
  readonly #before: Usage
  /** The characters that the current reply was given to read, and those that it has written so far. */
  #read: number
  #written = 0
  /** The tokens in the agent's window that Baton never saw: its system prompt, its tools and its earlier turns. */
  #unseen = 0
  #replies = 0
  #inputTokens = 0
  #outputTokens = 0
  /** The session's whole cost, where the agent reports it. */
  #costUsd: number | null = null

  constructor(before: Usage, prompt: string) {
    this.#before = before
    this.#read = prompt.length
  }

  /** A reply has begun that `endReply` has not counted. */
  get isWriting(): boolean {
    return this.#written > 0
  }

  wrote(text: string): void {
    this.#written += text.length
  }

  read(text: string): void {
    this.#read += text.length
  }

  /** Takes the agent's own word of the tokens in its window and of its cost. One that knows no price says zero. */
  heard(windowTokens = 0, costUsd?: number): void {
    this.#unseen = Math.max(this.#unseen, windowTokens - tokensIn(this.#read))
    if (costUsd) this.#costUsd = costUsd
  }

  /** Counts the current reply, and gives the session's total. */
  endReply(reported: ReportedUsage = {}): Usage {
    this.#replies++
    this.#inputTokens += tokensIn(this.#read)
    this.#outputTokens += tokensIn(this.#written)
    this.#read += this.#written
    this.#written = 0
    const usage = this.#usage(reported)
    return { ...addUsage(this.#before, usage), estimated: usage.estimated, costUsd: this.#costUsd }
  }

  /** Some agents report only their last reply, so a report is taken as exact only if there was just one. */
  #usage(reported: ReportedUsage): Usage {
    const cachedInputTokens = reported.cachedReadTokens ?? 0
    const input = (reported.inputTokens ?? 0) + cachedInputTokens + (reported.cachedWriteTokens ?? 0)
    const output = (reported.outputTokens ?? 0) + (reported.thoughtTokens ?? 0)
    if (input && this.#replies === 1)
      return { inputTokens: input, cachedInputTokens, outputTokens: output, costUsd: null }
    return {
      inputTokens: Math.max(input, this.#inputTokens + this.#replies * this.#unseen),
      cachedInputTokens,
      outputTokens: Math.max(output, this.#outputTokens),
      costUsd: null,
      estimated: true,
    }
  }
}
