import type { LanguageModelV4CallOptions, SharedV4ProviderMetadata } from '@ai-sdk/provider'
import type { Send, StreamPart } from './providers.ts'

export interface Prose {
  type: 'text' | 'reasoning'
  text: string
  providerOptions?: SharedV4ProviderMetadata
}
export type RawCall = Extract<StreamPart, { type: 'tool-call' }>

/** All that one request brought, whether or not it came to a good end. */
export interface Received {
  parts: (Prose | RawCall)[]
  /** How many characters the model was seen to write. */
  written: number
  finish?: Extract<StreamPart, { type: 'finish' }>
  error?: unknown
}

/** Sends a request and reads its stream to the end. It never rejects. */
export async function receive(
  send: Send,
  call: LanguageModelV4CallOptions,
  onText: (text: string) => void,
): Promise<Received> {
  const received: Received = { parts: [], written: 0 }
  const open = new Map<string, Prose>()

  function extend(
    type: Prose['type'],
    part: Extract<StreamPart, { type: `${Prose['type']}-${'start' | 'delta' | 'end'}` }>,
  ): void {
    const key = type + part.id
    let block = open.get(key)
    // Some providers use an id again for a later block.
    if (!block || part.type.endsWith('start')) {
      block = { type, text: '' }
      open.set(key, block)
      received.parts.push(block)
    }
    if ('delta' in part) block.text += part.delta
    for (const provider in part.providerMetadata) {
      block.providerOptions ??= {}
      block.providerOptions[provider] = { ...block.providerOptions[provider], ...part.providerMetadata[provider] }
    }
  }

  function take(part: StreamPart): void {
    if ('delta' in part) received.written += part.delta.length
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
        extend('text', part)
        if ('delta' in part) onText(part.delta)
        break
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end':
        extend('reasoning', part)
        break
      case 'tool-call':
        if (!part.providerExecuted) received.parts.push(part)
        break
      case 'finish':
        received.finish = part
        break
      case 'error':
        received.error ??= part.error
    }
  }

  try {
    await send(call, take)
  } catch (error) {
    received.error ??= error
  }
  return received
}

export async function readAll<T>(
  reader: Pick<ReadableStreamDefaultReader<T>, 'read'>,
  take: (value: T) => void,
): Promise<void> {
  for (let next = await reader.read(); !next.done; next = await reader.read()) take(next.value)
}
