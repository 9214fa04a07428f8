import { calcPrice, findProvider } from '@pydantic/genai-prices'
import { expect, onTestFinished, test, vi } from 'vitest'
import { factsOf } from './catalogue.ts'
import { PROVIDER_NAMES, PROVIDERS } from './providers.ts'

const MOMENTS = [
  '2025-01-01T00:10Z',
  '2026-08-01T12:00Z',
  '2026-09-01T01:00Z',
  '2027-06-01T04:00Z',
  '2027-06-01T09:00Z',
]

/** Every text that the catalogue's rules name, and some ids near them. */
const idsOf = (providerId) =>
  findProvider({ providerId }).models.flatMap(({ id, match }) => {
    const named = [...JSON.stringify(match).matchAll(/"(?:equals|\w+_with|contains)":"([^"]+)"/g)].map(
      (found) => found[1],
    )
    return [...new Set([id, ...named, id.toUpperCase(), `${id}-20250807`, `my-${id}`])]
  })

test.each(PROVIDER_NAMES.filter((name) => PROVIDERS[name].usual))(
  "every model of %s has the window and the cost that the catalogue's own code gives it",
  async (providerId) => {
    vi.useFakeTimers({ toFake: ['Date'] })
    onTestFinished(() => vi.useRealTimers())
    for (const id of idsOf(providerId)) {
      const facts = await factsOf(`${providerId}/${id}`, {})
      const listed = calcPrice({}, id, { providerId })
      // The catalogue also looks for Google's models among Anthropic's, which the Gemini API does not serve.
      const own = listed?.provider.models.includes(listed.model) ? listed.model : undefined
      expect([id, facts.contextWindow, Boolean(facts.cost)]).toEqual([id, own?.context_window, Boolean(own)])
      if (!facts.cost) continue
      for (const moment of Array.isArray(own.prices) ? MOMENTS : MOMENTS.slice(0, 1))
        for (const input of [1000, 200_000, 900_000]) {
          vi.setSystemTime(moment)
          const usage = { input_tokens: input, cache_read_tokens: 300, cache_write_tokens: 200, output_tokens: 70 }
          const cost = facts.cost({ input, cacheRead: 300, cacheWrite: 200, output: 70 })
          expect(cost, `${id} at ${moment}`).toBeCloseTo(calcPrice(usage, id, { providerId }).total_price, 10)
        }
    }
  },
)
