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
    transformRequestBody:
      provider === 'deepseek' || /^deepseek-v[4-9]/i.test(id) ? withReasoningOnEveryReply : undefined,
  }
  return reusingHistory(
    { list: 'messages' },
    fetch,
    (fetch) => new OpenAICompatibleChatLanguageModel(id, { ...config, fetch }),
  )
}

/**
 * DeepSeek refuses a history in which a reply has no reasoning, although its own models do not always give any. Some of
 * them refuse an empty text too.
 */
function withReasoningOnEveryReply(body: { messages?: { role: string }[] }) {
  const messages = body.messages?.map((each) =>
    each.role === 'assistant' ? { reasoning_content: ' ', ...each } : each,
  )
  return { ...body, messages }
}
