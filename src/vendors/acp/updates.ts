import * as z from 'zod'
import { addUsage, NO_USAGE, type Usage } from '../../kernel/values.ts'
import { anyJson, dollars, ifValid, parseAs, tokenCount } from '../lines.ts'
import type { Job } from '../vendor.ts'

const words = ifValid(z.string())
const content = z.object({ type: z.string(), text: words })

const toolCall = z.object({
  sessionUpdate: z.literal(['tool_call', 'tool_call_update']),
  toolCallId: z.string(),
  ...{ name: words, title: words, kind: words, status: words, rawInput: anyJson },
  content: ifValid(z.array(z.object({ type: z.string(), content: ifValid(content) }))),
})
type ToolCall = z.output<typeof toolCall>

const notification = z.object({
  sessionId: z.string(),
  update: z.discriminatedUnion('sessionUpdate', [
    z.object({ sessionUpdate: z.literal(['agent_message_chunk', 'agent_thought_chunk']), messageId: words, content }),
    toolCall,
    z.object({
      sessionUpdate: z.literal('usage_update'),
      used: tokenCount,
      cost: ifValid(z.object({ currency: z.literal('USD'), amount: dollars })),
    }),
  ]),
})

/** Not yet in the stable protocol. Agents give the turn's, or only its last reply's. */
const reportedUsage = z.object({
  ...{ inputTokens: tokenCount, outputTokens: tokenCount, thoughtTokens: tokenCount },
  ...{ cachedReadTokens: tokenCount, cachedWriteTokens: tokenCount },
})
type Reported = z.output<typeof reportedUsage>

const CHARS_PER_TOKEN = 4
const tokensIn = (chars: number) => Math.ceil(chars / CHARS_PER_TOKEN)

/**
 * Reads an agent's updates during one prompt. The protocol counts no tokens, so each reply is estimated from the text
 * that has passed, and the estimate is raised when the agent tells how full its window is.
 */
export class Updates {
  readonly #job: Job
  readonly #calls = new Map<string, Pick<ToolCall, 'name' | 'rawInput' | 'content'>>()
  #session?: string
  #before = NO_USAGE
  #messageId?: string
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

  read(params: unknown): void {
    const { report } = this.#job
    report.alive()
    const { sessionId, update } = parseAs(notification, params) ?? {}
    if (sessionId !== this.#session) return
    switch (update?.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk':
        if (!update.content.text) return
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
        if (update.cost?.amount) this.#costUsd = update.cost.amount
    }
  }

  /** Gives the answer: what it said after its last tool. */
  finish(usage: unknown): string {
    const answer = this.#text
    this.#endReply(parseAs(reportedUsage, usage))
    return answer
  }

  /** Counts a reply that was cut off. */
  close(): void {
    if (this.#chars > this.#read) this.#endReply()
  }

  #call(update: ToolCall): void {
    const { report } = this.#job
    const { toolCallId: id, status } = update
    const known = this.#calls.get(id)
    // An update leaves out, or gives as null, what has not changed.
    const call = {
      name: known?.name ?? update.name ?? update.title ?? update.kind,
      rawInput: update.rawInput ?? known?.rawInput,
      content: update.content ?? known?.content,
    }
    this.#calls.set(id, call)
    this.#flushText()
    report.started(id, call.name ?? 'tool', call.rawInput ?? {})
    if (status !== 'completed' && status !== 'failed') return

    const output = (call.content ?? []).map(({ type, content }) => content?.text ?? `[${type}]`).join('\n')
    report.finished(id, output, status === 'failed')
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
