import { addUsage, NO_USAGE } from '../../kernel/values.ts'
import { endingOfError } from '../errors.ts'
import { pricing, usageOf } from '../models.ts'
import { BRIDGE_NAME, type Ending, type Exchange } from '../vendor.ts'
import type { Block, ClaudeEvent, Counts, Piece } from './format.ts'

/** Reports the events of one start of Claude Code. */
export class ClaudeReader {
  readonly #exchange: Exchange
  #model = ''
  /** The usage of the reply that is being written. */
  #reply?: Counts
  /** That reply ends the turn. */
  #isLast = false

  constructor(exchange: Exchange) {
    this.#exchange = exchange
  }

  read = async (event: ClaudeEvent): Promise<Ending | undefined> => {
    switch (event.type) {
      case 'system':
        return this.#system(event)
      case 'stream_event':
        this.#exchange.report.alive()
        if (event.event) await this.#piece(event.event)
        break
      case 'assistant':
      case 'user':
        if (!event.error) for (const block of event.message.content) if (block) this.#block(block, event.type)
        if (event.type === 'user' && !this.#reply) this.#exchange.report.replyEnded()
        break
      case 'result':
        return this.#result(event)
    }
    return undefined
  }

  /** Each reply is counted as it ends, or is cut off, at the catalogue's price. */
  async countReply(): Promise<void> {
    const counts = this.#reply
    if (!counts) return
    this.#reply = undefined
    const cacheRead = counts.cache_read_input_tokens ?? 0
    const cacheWrite = counts.cache_creation_input_tokens ?? 0
    const input = (counts.input_tokens ?? 0) + cacheRead + cacheWrite
    const tokens = { input, cacheRead, cacheWrite, output: counts.output_tokens ?? 0 }
    // The last reply is followed at once by the result, which brings the cost. So a short turn loads no catalogue.
    const usage = this.#isLast ? usageOf(tokens, null) : (await pricing(this.#exchange.services, this.#model))(tokens)
    this.#exchange.report.spend(usage, this.#model)
  }

  #system(event: ClaudeEvent<'system'>): Ending | undefined {
    const { report, task } = this.#exchange
    if (event.subtype === 'api_retry') report.retrying(event.error ?? 'no answer')
    if (event.subtype === 'model_fallback' && event.content) task.say(`Claude Code: ${event.content}`, 'warning')
    if (event.subtype !== 'init' || !event.session_id) return undefined
    this.#model = `anthropic/${event.model}`
    report.session(event.session_id)
    if (event.mcp_servers?.some(({ name, status }) => name === BRIDGE_NAME && status === 'failed'))
      return { kind: 'trouble', cause: 'start', message: "It could not connect to Baton's tools on loopback" }
    return undefined
  }

  async #piece(piece: Piece): Promise<void> {
    const { report } = this.#exchange
    switch (piece.type) {
      case 'message_start':
        await this.countReply()
        this.#model = `anthropic/${piece.message.model}`
        this.#reply = { ...piece.message.usage }
        this.#isLast = false
        break
      case 'content_block_delta':
        if (piece.delta.text) report.stream(piece.delta.text)
        break
      case 'message_delta': {
        const known = Object.entries(piece.usage ?? {}).filter(([, count]) => count)
        this.#reply = { ...this.#reply, ...Object.fromEntries(known) }
        this.#isLast = piece.delta?.stop_reason === 'end_turn'
        break
      }
      case 'message_stop':
        await this.countReply()
        // Claude Code starts tools while the reply is still being written, so they may be over already.
        report.replyEnded()
    }
  }

  #block(block: Block, from: 'assistant' | 'user'): void {
    const { report } = this.#exchange
    if (block.type === 'text' && from === 'assistant') report.said(block.text)
    if (block.type === 'tool_use')
      report.started(block.id, block.name.replace(`mcp__${BRIDGE_NAME}__`, ''), block.input ?? {})
    if (block.type !== 'tool_result') return
    const { content = '' } = block
    const output =
      typeof content === 'string' ? content : content.map(({ type, text }) => text ?? `[${type}]`).join('\n')
    report.finished(block.tool_use_id, output, block.is_error)
  }

  /** A result's `subtype` is `success` even after an error of the API, so `is_error` has to be read too. */
  async #result(result: ClaudeEvent<'result'>): Promise<Ending> {
    const { report, session } = this.#exchange
    await this.countReply()
    // The totals also hold what was never streamed, such as its summaries, and its own figure for the cost.
    const totals = Object.values(result.modelUsage ?? {}).map((each) => {
      const { cacheReadInputTokens: cacheRead = 0, cacheCreationInputTokens: cacheWrite = 0 } = each
      const input = (each.inputTokens ?? 0) + cacheRead + cacheWrite
      return usageOf({ input, cacheRead, cacheWrite, output: each.outputTokens ?? 0 }, each.costUSD ?? null)
    })
    report.total(totals.reduce(addUsage, NO_USAGE), this.#model)

    const said = result.result ?? result.errors?.join(' ') ?? result.subtype
    if (result.stop_reason === 'refusal') return { kind: 'failed', code: 'refusal', message: said }
    const truncated = result.stop_reason === 'max_tokens' || (result.is_error && /output token maximum/.test(said))
    if (truncated || (!result.is_error && result.subtype === 'success')) {
      report.answered(result.result ?? '', truncated)
      return { kind: 'answered' }
    }
    if (!report.began)
      return session && /No conversation found/.test(said)
        ? { kind: 'lost' }
        : { kind: 'trouble', cause: 'start', message: said }
    if (result.subtype !== 'success') return { kind: 'crashed', message: `stopped with an error (${result.subtype}).` }
    return endingOfError(this.#exchange, said, result.api_error_status)
  }
}
