import { AnthropicLanguageModel } from '@ai-sdk/anthropic/internal'
import type { Connection, Send } from '../providers.ts'
import { reusingHistory } from './history.ts'
import { withCacheMarkers, withValidHistory } from './tuning.ts'

/** The SDK knows each Claude's limit, and gives any other model 4,096: too few to write a file. */
const OTHERS_OUTPUT_TOKENS = 16_384

export function connect({ id, baseURL, apiKey, fetch }: Connection): Send {
  const headers = { 'anthropic-version': '2023-06-01', 'x-api-key': apiKey }
  const usual = id.includes('claude-') ? undefined : OTHERS_OUTPUT_TOKENS
  const send = reusingHistory({ list: 'messages', systemApart: true }, fetch, (fetch) => {
    const model = new AnthropicLanguageModel(id, { provider: 'anthropic.messages', baseURL, headers, fetch })
    return { doStream: (call) => model.doStream(withValidHistory(call)) }
  })
  return (call, onPart) => send(withCacheMarkers({ ...call, maxOutputTokens: call.maxOutputTokens ?? usual }), onPart)
}
