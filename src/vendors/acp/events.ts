import { NO_USAGE } from '../../kernel/values.ts'
import { parseAs } from '../parsing.ts'
import type { Exchange } from '../vendor.ts'
import { notification, type ReportedUsage, reportedUsage, type ToolCall } from './format.ts'
import { Estimate } from './usage.ts'

/** Reports an ACP agent's updates during one prompt. */
export class AcpReader {
  readonly #exchange: Exchange
  /** The calls that are running, with what is known of each so far. */
  readonly #calls = new Map<string, Pick<ToolCall, 'name' | 'rawInput' | 'content'>>()
  #session?: string
  #estimate = new Estimate(NO_USAGE, '')
  /** The message that is being written. */
  #messageId?: string
  #text = ''

  constructor(exchange: Exchange) {
    this.#exchange = exchange
  }

  /** Updates that come before this call are the replay of a loaded session, and are passed over. */
  begin(session: string, prompt: string): void {
    this.#session = session
    this.#estimate = new Estimate(this.#exchange.report.counted, prompt)
  }

  read(params: unknown): void {
    this.#exchange.report.alive()
    const { sessionId, update } = parseAs(notification, params) ?? {}
    if (sessionId !== this.#session) return
    switch (update?.sessionUpdate) {
      case 'agent_message_chunk':
        if (update.content.text) this.#write(update.content.text, update.messageId)
        break
      case 'agent_thought_chunk':
        this.#estimate.wrote(update.content.text ?? '')
        break
      case 'tool_call':
      case 'tool_call_update':
        this.#call(update)
        break
      case 'usage_update':
        this.#estimate.heard(update.used, update.cost?.amount)
    }
  }

  /** Counts the last reply, and gives the answer: what the agent said after its last tool. */
  finish(usage: unknown): string {
    const answer = this.#text
    this.#endReply(parseAs(reportedUsage, usage))
    return answer
  }

  /** Counts a reply that was cut off. */
  close(): void {
    if (this.#estimate.isWriting) this.#endReply()
  }

  #write(text: string, messageId: string | undefined): void {
    // Text cannot be taken back, so an agent that tries a reply again starts a new message.
    if (messageId !== this.#messageId) this.#endMessage()
    this.#messageId = messageId
    this.#text += text
    this.#estimate.wrote(text)
    this.#exchange.report.stream(text)
  }

  #call(update: ToolCall): void {
    const { report } = this.#exchange
    const { toolCallId: id, status } = update
    const known = this.#calls.get(id)
    // An update leaves out, or gives as null, what has not changed.
    const call = {
      name: known?.name ?? update.name ?? update.title ?? update.kind,
      rawInput: update.rawInput ?? known?.rawInput,
      content: update.content ?? known?.content,
    }
    this.#calls.set(id, call)
    this.#endMessage()
    report.started(id, call.name ?? 'tool', call.rawInput ?? {})
    if (status !== 'completed' && status !== 'failed') return

    const output = (call.content ?? []).map(({ type, content }) => content?.text ?? `[${type}]`).join('\n')
    report.finished(id, output, status === 'failed')
    this.#calls.delete(id)
    this.#estimate.wrote(JSON.stringify(call.rawInput ?? ''))
    if (!this.#calls.size) this.#endReply()
    this.#estimate.read(output)
    report.replyEnded()
  }

  #endMessage(): void {
    this.#exchange.report.said(this.#text)
    this.#text = ''
  }

  #endReply(reported?: ReportedUsage): void {
    const { report, model = 'acp' } = this.#exchange
    this.#endMessage()
    report.total(this.#estimate.endReply(reported), model)
  }
}
