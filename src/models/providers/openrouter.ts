// OpenRouter is Chat Completions with one addition: signed and encrypted reasoning comes as `reasoning_details`, and
// Claude and Gemini refuse the next step unless it goes back on the same message.
import type { MetadataExtractor } from '@ai-sdk/openai-compatible'
import type { JSONObject, LanguageModelV4Message as Message } from '@ai-sdk/provider'
import type { Connection, Send } from '../providers.ts'
import { connect as connectChat } from './chat.ts'

interface Chunk {
  choices?: { delta?: { reasoning_details?: JSONObject[] } }[]
}

export function connect(connection: Connection): Send {
  const send = connectChat(connection, detailsExtractor)
  // Claude caches only when asked to; the other models do so by themselves.
  const caching = connection.id.startsWith('anthropic/') ? { cache_control: { type: 'ephemeral' } } : {}
  return (call, onPart) =>
    send({ ...call, prompt: call.prompt.map(withDetails), providerOptions: { openrouter: caching } }, (part) => {
      // Only a reply's parts are kept in the history, so the details become one.
      if (part.type === 'finish' && part.providerMetadata?.openrouter?.reasoning_details)
        onPart({ type: 'reasoning-start', id: 'details', providerMetadata: part.providerMetadata })
      onPart(part)
    })
}

const detailsExtractor: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const details: JSONObject[] = []
    return {
      processChunk(chunk) {
        for (const piece of (chunk as Chunk).choices?.[0]?.delta?.reasoning_details ?? []) join(details, piece)
      },
      buildMetadata: () => (details.length ? { openrouter: { reasoning_details: details } } : undefined),
    }
  },
}

/** A block of text is streamed in pieces, with its signature in the last. */
function join(details: JSONObject[], piece: JSONObject): void {
  const last = details.at(-1)
  const field = piece.type === 'reasoning.text' ? 'text' : piece.type === 'reasoning.summary' ? 'summary' : undefined
  if (!field || !last || last.type !== piece.type || last.index !== piece.index || last.signature)
    details.push({ ...piece })
  else Object.assign(last, piece, { [field]: `${last[field] ?? ''}${piece[field] ?? ''}` })
}

function withDetails(message: Message): Message {
  if (message.role !== 'assistant') return message
  const reasoning_details = message.content.at(-1)?.providerOptions?.openrouter?.reasoning_details
  return reasoning_details ? { ...message, providerOptions: { openaiCompatible: { reasoning_details } } } : message
}
