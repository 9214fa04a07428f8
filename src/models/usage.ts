import { CHARS_PER_TOKEN, type Usage } from '../kernel/values.ts'
import type { Facts } from './catalogue.ts'
import type { Received } from './stream.ts'
import type { ModelRequest } from './types.ts'

const estimate = (chars: number) => Math.ceil(chars / CHARS_PER_TOKEN)

/** What a request cost. Undefined if it failed before the model began to write, which providers do not charge for. */
export function usageOf(received: Received, request: ModelRequest, cost: Facts['cost']): Usage | undefined {
  const { inputTokens, outputTokens, raw } = received.finish?.usage ?? {}
  const reported = inputTokens?.total ?? 0
  const answered = received.written > 0 || received.parts.length > 0 || received.finish?.finishReason.raw
  if (!reported && !answered) return undefined

  // xAI counts reasoning in the total and not in the output, and charges for it.
  const beyondInput = reported && typeof raw?.total_tokens === 'number' ? raw.total_tokens - reported : 0
  const reportedOutput = Math.max(outputTokens?.total ?? 0, beyondInput)
  const input = reported || estimate(JSON.stringify(request).length)
  const output = reportedOutput || estimate(writtenIn(received))
  const cacheRead = Math.min(inputTokens?.cacheRead ?? 0, input)
  const cacheWrite = Math.min(inputTokens?.cacheWrite ?? 0, input - cacheRead)
  return {
    inputTokens: input,
    cachedInputTokens: cacheRead,
    outputTokens: output,
    costUsd: cost?.({ input, cacheRead, cacheWrite, output }) ?? null,
    ...((input !== reported || output !== reportedOutput) && { estimated: true }),
  }
}

/** How many characters the model wrote. Some providers send a call's arguments whole, and not as deltas. */
function writtenIn({ parts, written }: Received): number {
  const kept = parts.reduce((sum, part) => sum + ('text' in part ? part.text : part.input).length, 0)
  return Math.max(written, kept)
}
