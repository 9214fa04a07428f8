import { randomUUID } from 'node:crypto'
import { GoogleLanguageModel } from '@ai-sdk/google/internal'
import type { Connection, Send } from '../providers.ts'
import { reusingHistory } from './history.ts'

export function connect({ id, baseURL, apiKey, fetch }: Connection): Send {
  const config = {
    provider: 'google.generative-ai',
    baseURL,
    headers: { 'x-goog-api-key': apiKey },
    generateId: randomUUID,
  }
  // The SDK puts Gemma's system prompt into its first message.
  const layout = { list: 'contents', systemApart: !/gemma-/i.test(id) }
  return reusingHistory(layout, fetch, (fetch) => new GoogleLanguageModel(id, { ...config, fetch }))
}
