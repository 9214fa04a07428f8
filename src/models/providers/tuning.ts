// What Anthropic and OpenAI need in a request. This file loads neither's package, since a caller's own model uses it too.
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

/**
 * Mends two things in a history that both providers refuse: the call ids of another model, such as `functions.read:0`,
 * which a run has if it was resumed with a new one; and a reply that ends in reasoning, as one that was cut short may.
 */
export function withValidHistory(call: Call): Call {
  const prompt = call.prompt.map((message) => {
    if (message.role === 'system' || message.role === 'user') return message
    const content = message.content
      .slice(0, message.content.findLastIndex(({ type }) => type !== 'reasoning') + 1)
      .map((part) => ('toolCallId' in part ? { ...part, toolCallId: plainId(part.toolCallId) } : part))
    return { ...message, content } as Message
  })
  return { ...call, prompt }
}

/** Anthropic takes only these characters, and OpenAI only so many. */
const plainId = (id: string) => (/^[\w-]{1,64}$/.test(id) ? id : digest(id))

const digest = (text: string) => createHash('sha256').update(text).digest('base64url')

/**
 * Nothing is stored at OpenAI, so reasoning travels encrypted with the history. The key sends the steps of one
 * conversation, and its forks, to the machine that has it cached.
 */
export function forOpenAi(call: Call): Call {
  const promptCacheKey = digest(JSON.stringify(call.prompt.slice(0, 2)))
  return { ...call, providerOptions: { openai: { store: false, promptCacheKey } } }
}
