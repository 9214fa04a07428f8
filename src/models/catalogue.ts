import type { Config } from '../config/schema.ts'
import { split } from './names.ts'
import { PROVIDERS } from './providers.ts'

/** `input` includes the tokens read from and written to the cache. */
interface Tokens {
  input: number
  cacheRead: number
  cacheWrite: number
  output: number
}

export interface Facts {
  contextWindow?: number
  maxOutputTokens?: number
  /** In US dollars. */
  cost?: (tokens: Tokens) => number
}

/** The catalogue is a megabyte of data, so it is loaded only for a provider that it covers. */
async function listed(name: string): Promise<Facts> {
  const parts = split(name)
  if (!parts || !PROVIDERS[parts.provider].usual) return {}
  const { calcPrice } = await import('@pydantic/genai-prices')
  const price = ({ input, cacheRead, cacheWrite, output }: Tokens) =>
    calcPrice(
      { input_tokens: input, cache_read_tokens: cacheRead, cache_write_tokens: cacheWrite, output_tokens: output },
      parts.id,
      { providerId: parts.provider },
    )
  const entry = price({ input: 0, cacheRead: 0, cacheWrite: 0, output: 0 })
  return entry ? { contextWindow: entry.model.context_window, cost: (tokens) => price(tokens)?.total_price ?? 0 } : {}
}

/** What the config says of a model, and failing that the catalogue. */
export async function factsOf(name: string, config: Config): Promise<Facts> {
  const { price, contextWindow, maxOutputTokens } = config.models?.[name] ?? {}
  const rest = price && contextWindow ? {} : await listed(name)
  const cost =
    price &&
    (({ input, cacheRead, cacheWrite, output }: Tokens) =>
      ((input - cacheRead - cacheWrite) * price.input +
        cacheRead * (price.cacheRead ?? price.input) +
        cacheWrite * (price.cacheWrite ?? price.input) +
        output * price.output) /
      1e6)
  return { contextWindow: contextWindow ?? rest.contextWindow, maxOutputTokens, cost: cost ?? rest.cost }
}
