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
  return reusingHistory(
    { list: 'contents', systemApart: true },
    fetch,
    (fetch) => new GoogleLanguageModel(id, { ...config, fetch }),
  )
}
