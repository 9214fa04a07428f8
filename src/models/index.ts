import type { Config } from '../config/schema.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Settings } from '../kernel/settings.ts'
import { factsOf } from './catalogue.ts'
import { Gate } from './gate.ts'
import { createFetch } from './http.ts'
import { PROVIDER_KEYS } from './keys.ts'
import { createModel } from './model.ts'
import { fullName, nameOf, parse, split } from './names.ts'
import { type Env, endpointOf, type LanguageModel, PROVIDER_NAMES, PROVIDERS } from './providers.ts'
import type { Source } from './request.ts'
import { resolveName } from './resolve.ts'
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
  // Where a caller's model object sends its requests is unknown, so its provider's other models cannot be reached by it.
  const ownProvider = own && !object ? split(own)?.provider : undefined
  const models = new Map<string, Promise<Model>>()
  const gates = new Map<string, Gate>()

  async function connect(name: string, onWindow: (tokens: number) => void): Promise<Source & { provider: string }> {
    if (object && name === own) {
      const { adopt } = await import('./providers/custom.ts')
      return { name, provider: object.provider, send: adopt(object, limits.streamSilenceMs) }
    }
    const { provider, id } = parse(name)
    const endpoint = endpointOf(provider, env, provider === ownProvider ? settings : undefined)
    const fetch = await createFetch(endpoint.baseURL, env, limits.streamSilenceMs)
    const { connect } = await PROVIDERS[provider].load()
    return { name, provider, endpoint, send: connect({ ...endpoint, provider, id, fetch, onWindow }) }
  }

  async function open(name: string): Promise<Model> {
    let served: number | undefined
    const source = await connect(name, (tokens) => {
      served = tokens
    })
    const facts = await factsOf(name, config)
    const given = settings.contextWindow
    const stated = (name === own ? given : undefined) ?? facts.contextWindow ?? given
    const window = () =>
      served && stated ? Math.min(served, stated) : (served ?? stated ?? limits.defaultContextWindow)
    const gate = gates.get(source.provider) ?? new Gate(limits)
    gates.set(source.provider, gate)
    return createModel({ ...source, ...facts, window }, gate, limits)
  }

  return {
    resolve: (name, options) => resolveName(name, { own, ownProvider, config, ...options }),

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
