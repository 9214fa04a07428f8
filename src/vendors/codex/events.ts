import type { Json } from '../../kernel/values.ts'
import { endingOfError } from '../errors.ts'
import { pricing } from '../models.ts'
import { parseLine } from '../parsing.ts'
import { BRIDGE_NAME, type Ending, type Exchange } from '../vendor.ts'
import { type CodexEvent, type Item, refusalBody, type Totals } from './format.ts'
import { findRollout, latestUsage } from './rollout.ts'

function callIn(item: Item): { tool: string; input: Json; output?: string } | undefined {
  switch (item.type) {
    case 'command_execution':
      return { tool: 'shell', input: { command: item.command }, output: item.aggregated_output }
    case 'file_change':
      return { tool: 'apply_patch', input: { changes: item.changes } }
    case 'web_search':
      return { tool: 'web_search', input: { query: item.query } }
    case 'mcp_tool_call':
      return {
        tool: item.server === BRIDGE_NAME ? item.tool : `mcp__${item.server}__${item.tool}`,
        input: item.arguments ?? {},
        output: item.error?.message ?? item.result?.content.map(({ text }) => text ?? '').join('\n'),
      }
    default:
      return undefined
  }
}

/** Reports the events of one start of Codex. */
export class CodexReader {
  readonly #exchange: Exchange
  #session?: string
  #rollout?: string
  #model?: string
  #text = ''

  constructor(exchange: Exchange) {
    this.#exchange = exchange
    this.#model = exchange.model
  }

  read = async (event: CodexEvent): Promise<Ending | undefined> => {
    const { report } = this.#exchange
    switch (event.type) {
      case 'thread.started':
        this.#session = event.thread_id
        report.session(event.thread_id)
        break
      case 'item.started':
      case 'item.completed':
        report.alive()
        if (event.item) await this.#item(event.item, event.type === 'item.completed')
        break
      case 'error':
        // Codex goes on trying, for ever if its endpoint is down. Only `turn.failed` is final.
        report.retrying('an error from its service')
        break
      case 'turn.completed':
        await this.count(event.usage)
        report.answered(this.#text)
        return { kind: 'answered' }
      case 'turn.failed':
        return this.#failure(event.error?.message ?? 'Its turn failed')
    }
    return undefined
  }

  /** Brings the ledger up to the session's totals: those given, or else those in its file. */
  count = async (given?: Totals): Promise<void> => {
    const { services, report } = this.#exchange
    if (this.#session) this.#rollout ??= findRollout(services.env, this.#session)
    const noted = this.#rollout ? latestUsage(this.#rollout) : undefined
    const sums = given ?? noted?.thread_token_usage
    if (!sums) return
    this.#model = noted?.model ?? this.#model
    const model = `openai/${this.#model ?? 'codex'}`
    const price = await pricing(services, model)
    // The difference is priced, and not the total: a long prompt can have a higher price.
    const { inputTokens, cachedInputTokens, outputTokens } = report.uncounted({
      inputTokens: sums.input_tokens ?? 0,
      cachedInputTokens: sums.cached_input_tokens ?? 0,
      outputTokens: sums.output_tokens ?? 0,
    })
    const cacheRead = Math.min(inputTokens, cachedInputTokens)
    report.spend(price({ input: inputTokens, cacheRead, cacheWrite: 0, output: outputTokens }), model)
  }

  async #item(item: Item, completed: boolean): Promise<void> {
    const { report } = this.#exchange
    if (item.type === 'agent_message' && completed) {
      this.#text = item.text
      report.stream(item.text)
      report.said(item.text)
    }
    const call = callIn(item)
    if (!call) return
    report.started(item.id, call.tool, call.input)
    if (!completed) return
    report.finished(item.id, call.output ?? '', item.status === 'failed' || item.status === 'declined')
    await this.count()
    report.replyEnded()
  }

  /** Codex passes on the body of a 400 as it came, and puts any other status in words. */
  #failure(message: string): Ending {
    const body = parseLine(refusalBody, message)
    if (body) return endingOfError(this.#exchange, body.error?.message ?? body.detail ?? 'Its request was refused', 400)
    return endingOfError(this.#exchange, message, Number(/status:? (\d{3})\b/.exec(message)?.[1]) || undefined)
  }
}
