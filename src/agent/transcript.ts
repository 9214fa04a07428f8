import type { LanguageModelV4ToolResultPart } from '@ai-sdk/provider'
import type { Event } from '../kernel/events.ts'
import { CHARS_PER_TOKEN, type Json } from '../kernel/values.ts'
import type { ModelMessage, ReplyPart } from '../models/types.ts'
import type { CallResult } from './events.ts'
import { instructs, readHeard } from './inbox.ts'
import { countNudge, countResult, noProgress, type Progress } from './progress.ts'
import { CALL_ABANDONED, CALL_OUTCOME_UNKNOWN, prunedResult, summaryMessage } from './prompts.ts'

export interface Call {
  id: string
  name: string
  input: Record<string, Json>
  /** Unique in the task's log, even if compaction lets a model use an id again. */
  key: string
  malformed?: string
  /** Its intent is in the log, so it may have run. */
  begun?: true
}

export const replyText = (content: readonly ReplyPart[]): string =>
  content.map((part) => (part.type === 'text' ? part.text : '')).join('')

/** The last thing that the agent said since it last ended: the partial output of one that did not complete. */
export function lastWords(log: readonly Event[]): string | undefined {
  for (const event of log.toReversed()) {
    if (event.type === 'ended') break
    if (event.type === 'agent.reply' && replyText(event.content)) return replyText(event.content)
    if (event.type === 'agent.activity' && 'text' in event) return event.text
  }
  return undefined
}

/** A message as plain text, for measuring it and for summarising it. */
export function flatten({ content }: ModelMessage): string {
  const parts = content.map((part) => {
    if (part.type === 'tool-call') return `${part.toolName}(${JSON.stringify(part.input)})`
    if (part.type === 'tool-result') return 'value' in part.output ? part.output.value : ''
    return 'text' in part ? part.text : ''
  })
  return parts.join('\n')
}

export const estimateTokens = (message: ModelMessage): number => Math.ceil(flatten(message).length / CHARS_PER_TOKEN)

const userMessage = (text: string): ModelMessage => ({ role: 'user', content: [{ type: 'text', text }] })

/** An agent's log as its model sees it. It is a valid history whenever no call is pending. */
export class Transcript {
  messages: ModelMessage[] = []
  /** The last reply's calls that have no result yet. */
  pending: Call[] = []
  turn: Progress = noProgress()
  /** The size of the history: the provider's last count, and an estimate of what has changed since. */
  tokens = 0
  readonly #log: readonly Event[]
  /** How many messages end with the last completed step. */
  #settled = 0
  #results = new Map<string, CallResult>()
  #calls: Call[] = []
  /** Instructions that a summary keeps word for word: the first, and the latest input with any steering since. */
  #pinned: { message: ModelMessage; text: string }[] = []

  constructor(log: readonly Event[], inherited: readonly ModelMessage[] = []) {
    this.#log = log
    for (const message of inherited) this.#add(message)
  }

  /** The history up to the last completed step. */
  get settled(): ModelMessage[] {
    return this.pending.length ? this.messages.slice(0, this.#settled) : [...this.messages]
  }

  apply(event: Event): void {
    switch (event.type) {
      case 'heard':
        this.#hear(event)
        break
      case 'agent.reply':
        this.#reply(event)
        break
      case 'agent.calling':
        this.#pendingCall(event.call).begun = true
        break
      case 'agent.result':
        this.#result(this.#pendingCall(event.call), event)
        break
      case 'agent.nudge':
        this.#add(userMessage(`[Baton] ${event.text}`))
        countNudge(this.turn, event)
        break
      case 'agent.limit':
        this.turn.steps = 0
        break
      case 'agent.pruned':
        this.#rewrite(this.messages.map((message, index) => (index < event.count ? prune(message) : message)))
        break
      case 'agent.forgot':
        this.messages = this.messages.map(withoutReasoning)
        break
      case 'agent.summarised':
        this.#summarise(event)
        break
      case 'agent.answer':
      case 'ended':
        for (const call of this.pending)
          this.#result(call, { text: call.begun ? CALL_OUTCOME_UNKNOWN : CALL_ABANDONED, error: true })
        this.turn = noProgress()
    }
  }

  #add(message: ModelMessage): void {
    this.messages.push(message)
    this.tokens += estimateTokens(message)
  }

  #hear(event: Event<'heard'>): void {
    if (this.pending.length) throw new Error('a call has no result')
    const heard = readHeard(this.#log, event)
    const message = userMessage(heard.map(({ text }) => text).join('\n\n'))
    this.#add(message)
    for (const { message: letter, text } of heard) {
      if (letter.delivery === 'turn') this.#pinned.splice(1)
      if (instructs(letter)) this.#pinned.push({ message, text })
    }
  }

  #reply({ content, malformed, truncated, contextTokens, n }: Event<'agent.reply'>): void {
    if (this.pending.length) throw new Error('a call has no result')
    this.#settled = this.messages.length
    if (content.length) this.#add({ role: 'assistant', content })
    // Some servers cut a long prompt silently and count what is left, so their count never lowers the estimate.
    this.tokens = Math.max(this.tokens, contextTokens)
    this.#results = new Map()
    this.pending = this.#calls = content
      .filter((part) => part.type === 'tool-call')
      .map(({ toolCallId: id, toolName: name, input }, index) => {
        return { id, name, input: input as Call['input'], key: `${n}.${index}`, malformed: malformed?.[id] }
      })
    this.turn.steps++
    this.turn.text = replyText(content)
    this.turn.compacted = undefined
    this.turn.stopped = this.pending.length ? undefined : truncated ? 'truncated' : 'finished'
  }

  #pendingCall(id: string): Call {
    const call = this.pending.find((each) => each.id === id)
    if (!call) throw new Error('no such call is pending')
    return call
  }

  #result(call: Call, result: CallResult): void {
    this.#results.set(call.id, result)
    this.pending = this.pending.filter((each) => each !== call)
    countResult(this.turn, call, result.endsTurn, result.text)
    if (this.pending.length) return
    const content = this.#calls.map(({ id, name }): LanguageModelV4ToolResultPart => {
      const { text, error } = this.#results.get(id) as CallResult
      return {
        type: 'tool-result',
        toolCallId: id,
        toolName: name,
        output: { type: error ? 'error-text' : 'text', value: text },
      }
    })
    this.#add({ role: 'tool', content })
  }

  #summarise({ count, summary }: Event<'agent.summarised'>): void {
    const kept = this.messages.slice(count)
    const lost = this.#pinned.filter(({ message }) => !kept.includes(message)).map(({ text }) => text)
    this.#rewrite([userMessage(summaryMessage(lost, summary)), ...kept])
  }

  #rewrite(messages: ModelMessage[]): void {
    const estimate = (all: ModelMessage[]) => all.reduce((sum, message) => sum + estimateTokens(message), 0)
    // Scaled, so that what the provider's count said about this text's density is kept.
    this.tokens = Math.ceil((this.tokens * estimate(messages)) / Math.max(1, estimate(this.messages)))
    this.messages = messages
    this.turn.compacted = true
  }
}

/** The other parts' metadata goes too: it holds signatures, and ids that refer to the reasoning. */
function withoutReasoning(message: ModelMessage): ModelMessage {
  if (message.role !== 'assistant') return message
  const parts = message.content.filter(({ type }) => type !== 'reasoning')
  return { ...message, content: parts.map((part) => ({ ...part, providerOptions: undefined })) }
}

export function prune(message: ModelMessage): ModelMessage {
  if (message.role !== 'tool') return message
  const content = message.content.map((part) =>
    part.type === 'tool-result' && (part.output.type === 'text' || part.output.type === 'error-text')
      ? { ...part, output: { ...part.output, value: prunedResult(part.output.value) } }
      : part,
  )
  return { ...message, content }
}
