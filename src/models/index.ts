import type { Config } from '../config/schema.ts'
import { BatonError, unknown } from '../kernel/errors.ts'
import type { Settings } from '../kernel/settings.ts'
import type { Source } from './attempt.ts'
import { factsOf } from './catalogue.ts'
import { Gate } from './gate.ts'
import { createFetch } from './http.ts'
import { PROVIDER_KEYS } from './keys.ts'
import { createModel } from './model.ts'
import { aliasNames, claudeAlias, claudeFamily, fullName, nameOf, parse, split, userAlias } from './names.ts'
import { type Env, endpointOf, type LanguageModel, PROVIDER_NAMES, PROVIDERS } from './providers.ts'
import type { Model, Models } from './types.ts'

export { KEY_VARIABLES } from './keys.ts'
export { nameOf } from './names.ts'
export { chooseModel, type LanguageModel } from './providers.ts'

export interface ModelsOptions {
  settings: Pick<Settings, 'model' | 'baseUrl' | 'contextWindow' | 'limits'>
  config: Config
  env: Env
  /** The caller's own model object, which is then the run's model. */
  model?: LanguageModel
}

/** Nothing is loaded or checked until a model is asked for. */
export function createModels({ settings, config, env, model: object }: ModelsOptions): Models {
  const { limits } = settings
  const own = object ? nameOf(object) : settings.model && fullName(config, settings.model)
  // Baton cannot know where an object sends its requests, so it is no way to its provider's other models.
  const ownProvider = own && !object ? split(own)?.provider : undefined
  const models = new Map<string, Promise<Model>>()
  const gates = new Map<string, Gate>()

  async function connect(name: string): Promise<Source & { provider: string }> {
    if (object && name === own) {
      const { adopt } = await import('./providers/custom.ts')
      return { name, provider: object.provider, send: adopt(object, limits.streamSilenceMs) }
    }
    const { provider, id } = parse(name)
    const endpoint = endpointOf(provider, env, provider === ownProvider ? settings : undefined)
    const fetch = await createFetch(endpoint.baseURL, env, limits.streamSilenceMs)
    const { connect } = await PROVIDERS[provider].load()
    return { name, provider, endpoint, send: connect({ ...endpoint, provider, id, fetch }) }
  }

  async function open(name: string): Promise<Model> {
    const source = await connect(name)
    const facts = await factsOf(name, config)
    const given = settings.contextWindow
    const contextWindow =
      (name === own ? given : undefined) ?? facts.contextWindow ?? given ?? limits.defaultContextWindow
    const gate = gates.get(source.provider) ?? new Gate(limits)
    gates.set(source.provider, gate)
    return createModel({ ...source, ...facts, contextWindow }, gate, limits)
  }

  /** For a name that the user wrote: a bare id is one of the run's provider. */
  const trusted = (name: string) => (split(name) || !ownProvider ? fullName(config, name) : `${ownProvider}/${name}`)

  /** A name that a script or a model made up must not reach the provider, whose refusal would pause the whole run. */
  async function vetted(name: string): Promise<string | undefined> {
    if (name === own || !ownProvider) return name === own ? name : undefined
    const parts = split(name)
    // OpenRouter's ids start with a maker's name, which is no other provider.
    if (parts && parts.provider !== ownProvider && ownProvider !== 'openrouter') return undefined
    const full = `${ownProvider}/${parts?.provider === ownProvider ? parts.id : name}`
    const known = full === own || config.models?.[full] || !PROVIDERS[ownProvider].usual
    return known || (await factsOf(full, config)).cost ? full : undefined
  }

  /** Scripts and definitions that were written for Claude name its models in full, and must run on any provider. */
  const mayServe = (claudeId: string) =>
    ownProvider === 'anthropic' ||
    Boolean(config.models?.[`${ownProvider}/${claudeId}`]) ||
    (ownProvider === 'compat' && /claude/i.test(own ?? ''))

  async function find(name: string, anyProvider: boolean): Promise<string | undefined> {
    const alias = userAlias(config, name)
    const family = !alias && !mayServe(name) && claudeFamily(name)
    if (family) return find(family, anyProvider)
    const wanted = alias ?? name
    const claude = claudeAlias(wanted)
    if (claude) return ownProvider !== 'anthropic' || own?.includes(wanted.toLowerCase()) ? own : `anthropic/${claude}`
    if (wanted.toLowerCase() === 'inherit' || !wanted) return own
    const full = alias || anyProvider ? trusted(wanted) : await vetted(wanted)
    if (full && (full === own || split(full))) return full
    const configured = Object.keys(config.models ?? {}).filter((each) => split(each)?.provider === ownProvider)
    throw unknown('model', name, new Set([...aliasNames(config), ...(own ? [own] : []), ...configured]))
  }

  return {
    async resolve(name, { anyProvider = false } = {}) {
      const full = await find(name.trim(), anyProvider)
      return full === own ? undefined : full
    },

    async get(name = own) {
      if (!name) throw noModel()
      const model = models.get(name) ?? open(name)
      models.set(name, model)
      return model
    },
  }
}

function noModel(): BatonError {
  const keys = PROVIDER_NAMES.flatMap((name) => (PROVIDERS[name].usual ? PROVIDER_KEYS[name].slice(0, 1) : []))
  return new BatonError(
    'unavailable',
    [
      'No model is set. Do one of these:',
      `  set a key: ${keys.join(', ')}`,
      '  name a model: --model ollama/qwen3, BATON_MODEL, or "model" in config.json',
      '  use any Chat Completions server: --model compat/ID --base-url URL',
      '  use your subscription: --agent claude-code or --agent codex',
    ].join('\n'),
  )
}
