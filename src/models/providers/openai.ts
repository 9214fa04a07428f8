import { createOpenAI } from '@ai-sdk/openai'
import type { Connection, Send } from '../providers.ts'
import { forOpenAi } from './tuning.ts'

export function connect({ id, baseURL, apiKey, fetch }: Connection): Send {
  const model = createOpenAI({ baseURL, apiKey, fetch }).responses(id)
  return (call) => model.doStream(forOpenAi(call))
}
