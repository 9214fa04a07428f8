import { chooseAgent } from '../agent/prepare.ts'
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Usage } from '../kernel/values.ts'
import { type Facts, factsOf } from '../models/catalogue.ts'
import { claudeAlias, split, userAlias } from '../models/names.ts'
import type { Vendor } from './vendor.ts'

/**
 * The model to ask a vendor for: the agent's own, else the run's `--model` if that is meant for this vendor, else none.
 * `BATON_MODEL` and the config name the model of Baton's own loop, and never reach a vendor.
 */
export async function modelFor(services: Services, name: string, vendor: Vendor, asked?: string) {
  const own = (given: string) => {
    const aliased = userAlias(services.config, given)
    return (aliased && inOwnTerms(vendor, aliased)) || inOwnTerms(vendor, given)
  }
  if (asked) {
    const model = own(asked)
    if (model) return model
    if (split(asked))
      throw new BatonError('unsupported', `${vendor.title} cannot run ${asked}. Name one of its own models, or none.`)
  }
  const flag = services.settings.modelFlag
  if (!flag) return undefined
  const isOfFamily = vendor.family && (split(flag) || claudeAlias(flag))
  return isOfFamily || (await chooseAgent(services)).providerName === name ? own(flag) : undefined
}

/** A model's name as the vendor takes it. Undefined if the name stands for the default, or for another vendor's model. */
function inOwnTerms({ family }: Vendor, name: string): string | undefined {
  if (name.toLowerCase() === 'inherit') return undefined
  if (claudeAlias(name)) return family === 'anthropic' ? name.toLowerCase() : undefined
  const parts = split(name)
  if (!parts || !family) return name
  return parts.provider === family ? parts.id : undefined
}

type Tokens = Parameters<NonNullable<Facts['cost']>>[0]

/** Prices tokens as the config or the catalogue does for a `provider/id`. */
export async function pricing({ config }: Services, model: string): Promise<(tokens: Tokens) => Usage> {
  const { cost } = await factsOf(model, config)
  return (tokens) => usageOf(tokens, cost?.(tokens) ?? null)
}

export const usageOf = ({ input, cacheRead, output }: Tokens, costUsd: number | null): Usage => ({
  inputTokens: input,
  cachedInputTokens: cacheRead,
  outputTokens: output,
  costUsd,
})
