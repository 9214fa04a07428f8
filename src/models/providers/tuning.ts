// What Anthropic and OpenAI need in a request. It is apart from their packages because a caller's model needs it too.
import { createHash } from 'node:crypto'
import type { LanguageModelV4CallOptions as Call, LanguageModelV4Message as Message } from '@ai-sdk/provider'

const CACHE_MARKER = { anthropic: { cacheControl: { type: 'ephemeral' } } }

/**
 * Three cache markers: after the system prompt, which siblings share; at the end, for the next step; and where the last
 * request ended, because Anthropic looks back only 20 blocks from a marker and one step can add more.
 */
export function withCacheMarkers(call: Call): Call {
  const marked = [call.prompt.length - 1, call.prompt.findLastIndex(({ role }) => role === 'assistant') - 1]
  const prompt = call.prompt.map((message, index) =>
    message.role === 'system' || marked.includes(index) ? { ...message, providerOptions: CACHE_MARKER } : message,
  )
  return { ...call, prompt }
}

/** A run that was resumed with a Claude has the former model's call ids, such as `functions.read:0`, which Claude refuses. */
export function withPlainIds(call: Call): Call {
  const prompt = call.prompt.map((message) => {
    if (message.role === 'system' || message.role === 'user') return message
    const content = message.content.map((part) =>
      'toolCallId' in part ? { ...part, toolCallId: part.toolCallId.replace(/[^\w-]/g, '_') } : part,
    )
    return { ...message, content } as Message
  })
  return { ...call, prompt }
}

/**
 * Nothing is stored at OpenAI, so reasoning travels encrypted with the history. The key sends the steps of one
 * conversation, and its forks, to the machine that has it cached.
 */
export function forOpenAi(call: Call): Call {
  const opening = JSON.stringify(call.prompt.slice(0, 2))
  const promptCacheKey = createHash('sha256').update(opening).digest('base64url')
  return { ...call, providerOptions: { openai: { store: false, promptCacheKey } } }
}
