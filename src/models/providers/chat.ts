import { type MetadataExtractor, OpenAICompatibleChatLanguageModel } from '@ai-sdk/openai-compatible'
import type { Connection, Send } from '../providers.ts'
import { reusingHistory } from './history.ts'

/** Any server that speaks Chat Completions. */
export function connect(
  { provider, id, baseURL, apiKey, fetch }: Connection,
  metadataExtractor?: MetadataExtractor,
): Send {
  const address = new URL(baseURL)
  address.pathname = address.pathname.replace(/\/*$/, '/chat/completions')
  const config = {
    provider,
    url: () => address.href,
    headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {},
    includeUsage: true,
    metadataExtractor,
  }
  return reusingHistory(
    { list: 'messages' },
    fetch,
    (fetch) => new OpenAICompatibleChatLanguageModel(id, { ...config, fetch }),
  )
}
