import { createAnthropic } from '@ai-sdk/anthropic'
import type { Connection, Send } from '../providers.ts'
import { forAnthropic } from './tuning.ts'

/** The SDK knows each Claude's limit, and gives any other model 4,096: too few to write a file. */
const OTHERS_OUTPUT_TOKENS = 16_384

export function connect({ id, baseURL, apiKey, fetch }: Connection): Send {
  const model = createAnthropic({ baseURL, apiKey, fetch })(id)
  const usual = id.includes('claude-') ? undefined : OTHERS_OUTPUT_TOKENS
  return (call) => model.doStream(forAnthropic({ ...call, maxOutputTokens: call.maxOutputTokens ?? usual }))
}
