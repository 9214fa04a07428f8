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

/** In US dollars a million tokens. Cached tokens without a price of their own cost as much as any input. */
export type Price = Pick<Tokens, 'input' | 'output'> & Partial<Tokens>

export interface Facts {
  contextWindow?: number
  maxOutputTokens?: number
  /** In US dollars. */
  cost?: (tokens: Tokens) => number
}

/** What the config says of a model, and failing that the catalogue. */
export async function factsOf(name: string, config: Config): Promise<Facts> {
  const { price, contextWindow, maxOutputTokens } = config.models?.[name] ?? {}
  const listing = await listingOf(name)
  const priceFor = price ? () => price : listing?.priceFor
  return {
    contextWindow: contextWindow ?? listing?.contextWindow,
    maxOutputTokens,
    cost: priceFor && ((tokens) => costOf(tokens, priceFor(tokens.input))),
  }
}

async function listingOf(name: string) {
  const parts = split(name)
  if (!parts || !PROVIDERS[parts.provider].usual) return undefined
  return (await import('./prices.ts')).findListing(parts.provider, parts.id)
}

const costOf = ({ input, cacheRead, cacheWrite, output }: Tokens, price: Price): number =>
  ((input - cacheRead - cacheWrite) * price.input +
    cacheRead * (price.cacheRead ?? price.input) +
    cacheWrite * (price.cacheWrite ?? price.input) +
    output * price.output) /
  1e6
