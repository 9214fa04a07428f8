// What a script, a model or a definition means when it asks for a model by name.
import type { Config } from '../config/schema.ts'
import { unknown } from '../kernel/errors.ts'
import { factsOf } from './catalogue.ts'
import { aliasNames, claudeAlias, claudeFamily, fullName, split, userAlias } from './names.ts'
import { PROVIDERS, type ProviderName } from './providers.ts'

interface Context {
  config: Config
  /** The run's model, in full. */
  own: string | undefined
  ownProvider: ProviderName | undefined
  /** The user wrote the name, so it may be of any provider and need not be known. */
  anyProvider?: boolean
}

/** The full name, or undefined for the run's own model. */
export async function resolveName(name: string, context: Context): Promise<string | undefined> {
  const full = await find(name.trim(), context)
  return full === context.own ? undefined : full
}

async function find(name: string, context: Context): Promise<string | undefined> {
  const { config, own, ownProvider, anyProvider } = context
  const alias = userAlias(config, name)
  // Scripts and definitions that were written for Claude name its models in full, and must run on any provider.
  const family = !alias && !mayServe(name, context) && claudeFamily(name)
  if (family) return find(family, context)

  const wanted = alias ?? name
  const claude = claudeAlias(wanted)
  if (claude) return ownProvider !== 'anthropic' || own?.includes(wanted.toLowerCase()) ? own : `anthropic/${claude}`
  if (wanted.toLowerCase() === 'inherit' || !wanted) return own

  const full = alias || anyProvider ? trusted(wanted, context) : await vetted(wanted, context)
  if (full && (full === own || split(full))) return full
  const configured = Object.keys(config.models ?? {}).filter((each) => split(each)?.provider === ownProvider)
  throw unknown('model', name, new Set([...aliasNames(config), ...(own ? [own] : []), ...configured]))
}

const mayServe = (claudeId: string, { config, own, ownProvider }: Context) =>
  ownProvider === 'anthropic' ||
  Boolean(config.models?.[`${ownProvider}/${claudeId}`]) ||
  (ownProvider === 'compat' && /claude/i.test(own ?? ''))

/** In a name that the user wrote, a bare id is one of the run's provider. */
const trusted = (name: string, { config, ownProvider }: Context) =>
  split(name) || !ownProvider ? fullName(config, name) : `${ownProvider}/${name}`

/** A name that a script or a model made up must not reach the provider, whose refusal would pause the whole run. */
async function vetted(name: string, { config, own, ownProvider }: Context): Promise<string | undefined> {
  if (name === own) return name
  if (!ownProvider) return undefined
  const parts = split(name)
  // OpenRouter's ids start with a maker's name, such as `openai/`, which there does not mean another provider.
  if (parts && parts.provider !== ownProvider && ownProvider !== 'openrouter') return undefined
  const full = `${ownProvider}/${parts?.provider === ownProvider ? parts.id : name}`
  const known = full === own || config.models?.[full] || !PROVIDERS[ownProvider].usual
  return known || (await factsOf(full, config)).cost ? full : undefined
}
