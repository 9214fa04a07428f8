import { narrowest } from '../kernel/scope.ts'
import { DEFAULTS } from './defaults.ts'
import type { Config } from './schema.ts'

export const providerOf = (model: string | undefined) => model?.split('/')[0]?.toLowerCase()

/** One config laid over another. Tables are merged by name. */
export function layer(base: Config, over: Config): Config {
  const merged = { ...base, ...over }
  for (const table of ['aliases', 'models', 'goalRoles', 'mcpServers', 'limits'] as const)
    if (base[table] && over[table]) Object.assign(merged, { [table]: { ...base[table], ...over[table] } })
  // An endpoint is one provider's: another's key must never be sent to it.
  if (base.model && over.model && providerOf(base.model) !== providerOf(over.model)) merged.baseUrl = over.baseUrl
  return merged
}

/** The part of an untrusted config that allows no more than `base` does, and the keys of the rest. */
export function narrowing(base: Config, wanted: Config): { kept: Config; passedOver: string[] } {
  const now = { ...DEFAULTS, budgetTime: DEFAULTS.budgetTimeMs, ...base }
  const isLower = (key: (typeof AMOUNTS)[number]) => (wanted[key] ?? UNLIMITED) <= (now[key] ?? UNLIMITED)
  const narrows: Record<string, boolean | undefined> = {
    ...Object.fromEntries(AMOUNTS.map((key) => [key, isLower(key)])),
    sandbox: wanted.sandbox === narrowest(now.sandbox, wanted.sandbox),
    network: !wanted.network || now.network,
    approvals: wanted.approvals === 'refuse' || now.approvals === 'wait',
  }
  return {
    kept: Object.fromEntries(Object.entries(wanted).filter(([key]) => narrows[key])),
    passedOver: Object.keys(wanted).filter((key) => !narrows[key]),
  }
}

const UNLIMITED = Number.POSITIVE_INFINITY

/** `limits` is not among them: a lower figure there can mean fewer verifiers, or more retries. */
const AMOUNTS = ['budgetTokens', 'budgetUsd', 'budgetTime', 'concurrency', 'maxAgents', 'maxDepth', 'maxSteps'] as const
