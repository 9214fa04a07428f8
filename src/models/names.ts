import type { Config } from '../config/schema.ts'
import { BatonError, unknown } from '../kernel/errors.ts'
import { CLAUDE, type LanguageModel, PROVIDER_NAMES, type ProviderName } from './providers.ts'

export const nameOf = (model: LanguageModel): string => `${model.provider.split('.')[0]}/${model.modelId}`

/** The parts of `provider/id`, if it starts with a provider. The id may have slashes of its own. */
export function split(name: string): { provider: ProviderName; id: string } | undefined {
  const [, prefix, id] = /^([^/]+)\/(.+)$/.exec(name) ?? []
  const provider = PROVIDER_NAMES.find((each) => each === prefix?.toLowerCase())
  return provider && id ? { provider, id } : undefined
}

export function parse(name: string): { provider: ProviderName; id: string } {
  const parts = split(name)
  if (parts) return parts
  const [, prefix] = /^([^/]+)\/./.exec(name) ?? []
  if (prefix) throw unknown('provider', prefix, PROVIDER_NAMES)
  throw new BatonError(
    'invalid',
    `Write the model ${JSON.stringify(name)} as PROVIDER/ID, such as anthropic/${CLAUDE.sonnet}. ` +
      `The providers are ${PROVIDER_NAMES.join(', ')}.`,
  )
}

const lookUp = (table: Record<string, string> = {}, name: string) =>
  Object.entries(table).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1]

/** What the user's config says that a name stands for. */
export const userAlias = (config: Config, name: string): string | undefined => lookUp(config.aliases, name)

/** The Anthropic model that `sonnet`, `opus` or `haiku` stands for. */
export const claudeAlias = (name: string): string | undefined => lookUp(CLAUDE, name)

/** Which of those an id such as `claude-haiku-4-5` is a version of. */
export const claudeFamily = (id: string): string | undefined =>
  /^claude-/i.test(id) ? Object.keys(CLAUDE).find((family) => id.toLowerCase().includes(family)) : undefined

export const aliasNames = (config: Config): string[] => [
  ...new Set([...Object.keys(config.aliases ?? {}), ...Object.keys(CLAUDE), 'inherit']),
]

/** A model as the user named it for a run, in full. */
export function fullName(config: Config, given: string): string {
  const name = userAlias(config, given.trim()) ?? given.trim()
  const claude = claudeAlias(name)
  const parts = claude ? { provider: 'anthropic', id: claude } : split(name)
  return parts ? `${parts.provider}/${parts.id}` : name
}
