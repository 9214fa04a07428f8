import type { LanguageModelV4CallOptions } from '@ai-sdk/provider'
import { NO_USAGE, tokensOf } from '../kernel/values.ts'
import type { Facts } from './catalogue.ts'
import { type Fault, faultOf } from './faults.ts'
import type { Endpoint, Send } from './providers.ts'
import { replyOf } from './reply.ts'
import { functionTool } from './schema.ts'
import { receive } from './stream.ts'
import type { ModelRequest, Payer, Reply } from './types.ts'
import { usageOf } from './usage.ts'

/** What is known of a model, and how to send it a request. */
export interface Source extends Facts {
  name: string
  send: Send
  /** Unknown for a caller's own model object. */
  endpoint?: Endpoint
}

/** One request, paid for. It rejects only when the payer is stopped. */
export async function requestOnce(source: Source, request: ModelRequest, payer: Payer): Promise<Reply | Fault> {
  const { system, messages, tools, effort, quiet } = request
  const call: LanguageModelV4CallOptions = {
    prompt: system ? [{ role: 'system', content: system }, ...messages] : [...messages],
    tools: tools.length ? tools.map(functionTool) : undefined,
    reasoning: effort,
    maxOutputTokens: source.maxOutputTokens,
    abortSignal: payer.signal,
  }
  const began = performance.now()
  const received = await receive(source.send, call, (text) => quiet || payer.stream(text))
  const usage = usageOf(received, request, source.cost)
  if (usage) payer.spend(usage, source.name)
  const timed = (fault?: string) => payer.timed({ model: source.name, ms: performance.now() - began, usage, fault })
  if (payer.signal.aborted) timed('aborted')
  payer.signal.throwIfAborted()

  const outcome = received.error
    ? faultOf(received.error, source.endpoint)
    : replyOf(received, request, tokensOf(usage ?? NO_USAGE))
  timed('kind' in outcome ? outcome.kind : undefined)
  if ('kind' in outcome && received.written && !quiet) payer.stream('', true)
  return outcome
}
