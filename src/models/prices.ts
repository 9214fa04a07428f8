// Reads the data of genai-prices. Its own `calcPrice` needs the whole catalogue loaded, and validates a model's prices
// anew at each call, which for short replies costs a tenth of a run's CPU. prices.test.ts holds the two to one result.
import { type ConditionalPrice, findProvider, type MatchLogic, type ModelInfo } from '@pydantic/genai-prices'
import type { Price } from './catalogue.ts'

interface Listing {
  contextWindow?: number
  /** The price now, which may depend on the date, the hour and the size of the request. */
  priceFor(inputTokens: number): Price
}

export function findListing(providerId: string, modelId: string): Listing | undefined {
  const models = findProvider({ providerId })?.models ?? []
  const find = (id: string) => models.find(({ match }) => matches(match, id))
  const id = modelId.toLowerCase()
  const model = find(id) ?? find(id.replace(/-(20\d\d)(\d\d)(\d\d)(?=[-:]|$)/, '-$1-$2-$3'))
  return model && { contextWindow: model.context_window, priceFor: (inputTokens) => priceOf(model, inputTokens) }
}

function matches(rule: MatchLogic, id: string): boolean {
  if ('or' in rule) return rule.or.some((each) => matches(each, id))
  if ('and' in rule) return rule.and.every((each) => matches(each, id))
  if ('equals' in rule) return id === rule.equals.toLowerCase()
  if ('starts_with' in rule) return id.startsWith(rule.starts_with.toLowerCase())
  if ('ends_with' in rule) return id.endsWith(rule.ends_with.toLowerCase())
  if ('contains' in rule) return id.includes(rule.contains.toLowerCase())
  return new RegExp(rule.regex).test(id)
}

function priceOf({ prices }: ModelInfo, inputTokens: number): Price {
  const current = Array.isArray(prices) ? (prices.findLast(appliesNow) ?? prices[0])?.prices : prices
  const rate = (key: string) => {
    const listed = current?.[key]
    if (typeof listed !== 'object') return listed
    return listed.tiers.findLast(({ start }) => inputTokens > start)?.price ?? listed.base
  }
  return {
    input: rate('input_mtok') ?? 0,
    output: rate('output_mtok') ?? 0,
    cacheRead: rate('cache_read_mtok'),
    cacheWrite: rate('cache_write_mtok'),
  }
}

function appliesNow({ constraint }: ConditionalPrice): boolean {
  if (!constraint) return true
  const now = new Date()
  if (constraint.type === 'start_date') return now >= new Date(constraint.start_date)
  const today = (time: string) => new Date(now.toISOString().slice(0, 11) + time)
  const [start, end] = [today(constraint.start_time), today(constraint.end_time)]
  return start < end ? start <= now && now < end : start <= now || now < end
}
