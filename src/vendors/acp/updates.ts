import type { PromptResponse, SessionNotification, ToolCallUpdate } from '@agentclientprotocol/sdk'
import { addUsage, type Json, NO_USAGE, type Usage } from '../../kernel/values.ts'
import type { Job } from '../vendor.ts'

/** As it came, unchecked. */
export type Notification = Partial<SessionNotification> | undefined

/** Not yet in the stable protocol. Agents give the turn's, or only its last reply's. */
type Reported = Partial<
  Record<'inputTokens' | 'outputTokens' | 'thoughtTokens' | 'cachedReadTokens' | 'cachedWriteTokens', number | null>
>

const CHARS_PER_TOKEN = 4
const tokensIn = (chars: number) => Math.ceil(chars / CHARS_PER_TOKEN)

/**
 * Reads an agent's updates during one prompt. The protocol counts no tokens, so each reply is estimated from the text
 * that has passed, and the estimate is raised when the agent tells how full its window is.
 */
export class Updates {
  readonly #job: Job
  readonly #calls = new Map<string, ToolCallUpdate>()
  #session?: string
  #before = NO_USAGE
  #messageId?: string | null
  #text = ''
  /** The characters that have passed in this prompt, and how many of them before the reply that is being written. */
  #chars = 0
  #read = 0
  #replies = 0
  #estimate = { input: 0, output: 0 }
  /** The tokens in its window that never passed here: its system prompt, its tools and its earlier turns. */
  #unseen = 0
  #costUsd: number | null = null

  constructor(job: Job) {
    this.#job = job
  }

  /** What came before this was the replay of a loaded session. */
  begin(session: string, prompt: string): void {
    this.#session = session
    this.#before = this.#job.report.counted
    this.#chars = this.#read = prompt.length
  }

  read(notification: Notification): void {
    const { report } = this.#job
    report.alive()
    const update = this.#session && notification?.sessionId === this.#session ? notification?.update : undefined
    switch (update?.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk':
        if (update.content?.type !== 'text') return
        this.#chars += update.content.text.length
        if (update.sessionUpdate === 'agent_thought_chunk') return
        // Text cannot be taken back, so an agent that tries a reply again starts a new message.
        if (update.messageId !== this.#messageId) this.#flushText()
        this.#messageId = update.messageId
        this.#text += update.content.text
        report.stream(update.content.text)
        return
      case 'tool_call':
      case 'tool_call_update':
        this.#call(update)
        return
      case 'usage_update':
        this.#unseen = Math.max(this.#unseen, (update.used || 0) - tokensIn(this.#read))
        // An agent that does not know its price says zero.
        if (update.cost?.currency === 'USD' && update.cost.amount > 0) this.#costUsd = update.cost.amount
    }
  }

  /** Gives the answer: what it said after its last tool. */
  finish({ usage }: PromptResponse & { usage?: Reported | null }): string {
    const answer = this.#text
    this.#endReply(usage ?? undefined)
    return answer
  }

  /** Counts a reply that was cut off. */
  close(): void {
    if (this.#chars > this.#read) this.#endReply()
  }

  #call(update: ToolCallUpdate): void {
    const { report } = this.#job
    const { toolCallId: id } = update
    const known = this.#calls.get(id)
    const call = { ...known, ...update, name: known?.name ?? update.name ?? update.title ?? update.kind }
    this.#calls.set(id, call)
    this.#flushText()
    report.started(id, call.name ?? 'tool', (call.rawInput ?? {}) as Json)
    if (call.status !== 'completed' && call.status !== 'failed') return

    const parts = (call.content ?? []).map((part) =>
      part.type === 'content' && part.content.type === 'text' ? part.content.text : `[${part.type}]`,
    )
    const output = parts.join('\n')
    report.finished(id, output, call.status === 'failed')
    this.#calls.delete(id)
    this.#chars += JSON.stringify(call.rawInput ?? '').length
    if (!this.#calls.size) this.#endReply()
    this.#chars += output.length
    this.#read += output.length
    report.rested()
  }

  #flushText(): void {
    this.#job.report.said(this.#text)
    this.#text = ''
  }

  #endReply(reported?: Reported): void {
    const { report, model } = this.#job
    this.#flushText()
    this.#replies++
    this.#estimate.input += tokensIn(this.#read)
    this.#estimate.output += tokensIn(this.#chars - this.#read)
    this.#read = this.#chars
    const usage = this.#usage(reported)
    const total = { ...addUsage(this.#before, usage), estimated: usage.estimated, costUsd: this.#costUsd }
    report.total(total, model ?? 'acp')
  }

  /** The prompt's usage so far: what the agent reported, unless that cannot be all of it. */
  #usage(reported: Reported = {}): Usage {
    const cachedInputTokens = reported.cachedReadTokens ?? 0
    const input = (reported.inputTokens ?? 0) + cachedInputTokens + (reported.cachedWriteTokens ?? 0)
    const output = (reported.outputTokens ?? 0) + (reported.thoughtTokens ?? 0)
    if (input && this.#replies === 1)
      return { inputTokens: input, cachedInputTokens, outputTokens: output, costUsd: null }
    return {
      inputTokens: Math.max(input, this.#estimate.input + this.#replies * this.#unseen),
      cachedInputTokens,
      outputTokens: Math.max(output, this.#estimate.output),
      costUsd: null,
      estimated: true,
    }
  }
}
