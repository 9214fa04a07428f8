import { createGoogleGenerativeAI } from '@ai-sdk/google'
import type { Connection, Send } from '../providers.ts'

export function connect({ id, baseURL, apiKey, fetch }: Connection): Send {
  const model = createGoogleGenerativeAI({ baseURL, apiKey, fetch })(id)
  return (call) => model.doStream(call)
}
