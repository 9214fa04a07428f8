// Reads `codex exec --json`. Only the fields that Baton uses are declared, and any other event is passed over.
import type { Json } from '../../kernel/values.ts'
import { pricing } from '../models.ts'
import { judge, parseObject } from '../program.ts'
import { BRIDGE_NAME, type Ending, type Job } from '../vendor.ts'
import { findRollout, latestUsage, type Totals } from './rollout.ts'

type Item = { id: string; status?: string } & (
  | { type: 'agent_message'; text: string }
  | { type: 'command_execution'; command: string; aggregated_output?: string }
  | { type: 'file_change'; changes: Json }
  | { type: 'web_search'; query?: string }
  | {
      type: 'mcp_tool_call'
      server: string
      tool: string
      arguments?: Json
      result?: { content?: { text?: string }[] } | null
      error?: { message: string } | null
    }
)

type CodexEvent =
  | { type: 'thread.started'; thread_id: string }
  | { type: 'item.started' | 'item.completed'; item?: Item }
  | { type: 'error' }
  | { type: 'turn.completed'; usage?: Totals }
  | { type: 'turn.failed'; error?: { message?: string } }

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
        output: item.error?.message ?? item.result?.content?.map(({ text }) => text ?? '').join('\n'),
      }
    default:
      return undefined
  }
}

export class CodexReader {
  readonly #job: Job
  #session?: string
  #rollout?: string
  #model?: string
  #text = ''

  constructor(job: Job) {
    this.#job = job
    this.#model = job.model
  }

  read = async (event: CodexEvent): Promise<Ending | undefined> => {
    const { report } = this.#job
    switch (event.type) {
      case 'thread.started':
        this.#session = event.thread_id
        report.session(event.thread_id)
        break
      case 'item.started':
      case 'item.completed':
        if (event.item) await this.#item(event.item, event.type === 'item.completed')
        break
      case 'error':
        // It goes on trying, for ever if its endpoint is down. Only `turn.failed` is final.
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
    const { services, report } = this.#job
    if (this.#session) this.#rollout ??= findRollout(services.env, this.#session)
    const noted = this.#rollout ? latestUsage(this.#rollout) : undefined
    const totals = given ?? noted?.thread_token_usage
    if (!totals) return
    this.#model = noted?.model ?? this.#model
    const model = `openai/${this.#model ?? 'codex'}`
    const price = await pricing(services, model)
    // The difference is priced, and not the total: a long prompt can have a higher price.
    const { counted } = report
    const beyond = (total = 0, known = 0) => Math.max(0, total - known)
    const input = beyond(totals.input_tokens, counted.inputTokens)
    const cacheRead = Math.min(input, beyond(totals.cached_input_tokens, counted.cachedInputTokens))
    const output = beyond(totals.output_tokens, counted.outputTokens)
    report.spend(price({ input, cacheRead, cacheWrite: 0, output }), model)
  }

  async #item(item: Item, completed: boolean): Promise<void> {
    const { report } = this.#job
    report.alive()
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
    report.rested()
  }

  /** It passes on the body of a 400 as it came, and puts any other status in words. */
  #failure(message: string): Ending {
    const body = parseObject<{ error?: { message?: string }; detail?: string }>(message)
    if (body) return judge(this.#job, body.error?.message ?? body.detail ?? 'Its request was refused', 400)
    return judge(this.#job, message, Number(/status:? (\d{3})\b/.exec(message)?.[1]) || undefined)
  }
}
