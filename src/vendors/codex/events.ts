// Reads `codex exec --json`.
import * as z from 'zod'
import type { Json } from '../../kernel/values.ts'
import { endingOfError } from '../errors.ts'
import { anyJson, ifValid, parseLine } from '../lines.ts'
import { pricing } from '../models.ts'
import { BRIDGE_NAME, type Ending, type Job } from '../vendor.ts'
import { findRollout, latestUsage, type Totals, totals } from './rollout.ts'

const words = ifValid(z.string())
const failure = ifValid(z.object({ message: words }))
const anItem = z.object({ id: z.string(), status: words })

const item = z.discriminatedUnion('type', [
  anItem.extend({ type: z.literal('agent_message'), text: z.string() }),
  anItem.extend({ type: z.literal('command_execution'), command: words, aggregated_output: words }),
  anItem.extend({ type: z.literal('file_change'), changes: anyJson }),
  anItem.extend({ type: z.literal('web_search'), query: words }),
  anItem.extend({
    type: z.literal('mcp_tool_call'),
    server: z.string(),
    tool: z.string(),
    arguments: anyJson,
    result: ifValid(z.object({ content: z.array(z.object({ text: words })) })),
    error: failure,
  }),
])
type Item = z.output<typeof item>

export const codexEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string().min(1) }),
  z.object({ type: z.literal(['item.started', 'item.completed']), item: ifValid(item) }),
  z.object({ type: z.literal('error') }),
  z.object({ type: z.literal('turn.completed'), usage: ifValid(totals) }),
  z.object({ type: z.literal('turn.failed'), error: failure }),
])

const refusalBody = z.object({ error: failure, detail: words })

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

  read = async (event: z.output<typeof codexEvent>): Promise<Ending | undefined> => {
    const { report } = this.#job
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
    const sums = given ?? noted?.thread_token_usage
    if (!sums) return
    this.#model = noted?.model ?? this.#model
    const model = `openai/${this.#model ?? 'codex'}`
    const price = await pricing(services, model)
    // The difference is priced, and not the total: a long prompt can have a higher price.
    const { counted } = report
    const beyond = (total = 0, known = 0) => Math.max(0, total - known)
    const input = beyond(sums.input_tokens, counted.inputTokens)
    const cacheRead = Math.min(input, beyond(sums.cached_input_tokens, counted.cachedInputTokens))
    const output = beyond(sums.output_tokens, counted.outputTokens)
    report.spend(price({ input, cacheRead, cacheWrite: 0, output }), model)
  }

  async #item(item: Item, completed: boolean): Promise<void> {
    const { report } = this.#job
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
    const body = parseLine(refusalBody, message)
    if (body) return endingOfError(this.#job, body.error?.message ?? body.detail ?? 'Its request was refused', 400)
    return endingOfError(this.#job, message, Number(/status:? (\d{3})\b/.exec(message)?.[1]) || undefined)
  }
}
