import type { LanguageModelV4, LanguageModelV4CallOptions, LanguageModelV4StreamPart } from '@ai-sdk/provider'
import { BatonError } from '../kernel/errors.ts'
import type { Fetch } from './http.ts'
import { PROVIDER_KEYS } from './keys.ts'

export type Env = Readonly<Record<string, string | undefined>>
export type ProviderName = keyof typeof PROVIDER_KEYS

/** Makes one request, and passes on each part of the reply. It rejects if the signal aborts or the provider falls silent. */
export type Send = (call: LanguageModelV4CallOptions, onPart: (part: StreamPart) => void) => Promise<void>
export type StreamPart = LanguageModelV4StreamPart

/** A model object of the AI SDK. Versions 3 and 4 of its interface agree in all that Baton uses. */
export interface LanguageModel extends Pick<LanguageModelV4, 'provider' | 'modelId'> {
  readonly specificationVersion: 'v3' | 'v4'
  doStream(call: never): PromiseLike<unknown>
}

export interface Connection {
  provider: ProviderName
  id: string
  baseURL: string
  apiKey: string | undefined
  fetch: Fetch
  /** Called if the server tells the context window with which it runs the model. */
  onWindow(tokens: number): void
}

interface ModelProvider {
  load(): Promise<{ connect(connection: Connection): Send }>
  url(env: Env): string | undefined
  /** The model that a key alone selects. A provider without one needs no key, and is not in the catalogue. */
  usual?: string
}

export const CLAUDE = { sonnet: 'claude-sonnet-5-5', opus: 'claude-opus-5-5', haiku: 'claude-haiku-5-5' }

const chat = () => import('./providers/chat.ts')

/** ANTHROPIC_BASE_URL and OPENAI_BASE_URL are honoured so that a key meant for a gateway is not sent to the vendor. */
export const PROVIDERS: Record<ProviderName, ModelProvider> = {
  anthropic: {
    load: () => import('./providers/anthropic.ts'),
    url: (env) => `${(env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com').replace(/(\/v1)?\/?$/, '')}/v1`,
    usual: CLAUDE.sonnet,
  },
  openai: {
    load: () => import('./providers/openai.ts'),
    url: (env) => env.OPENAI_BASE_URL || 'https://api.openai.com/v1',
    usual: 'gpt-6.1-sol',
  },
  google: {
    load: () => import('./providers/google.ts'),
    url: () => 'https://generativelanguage.googleapis.com/v1beta',
    usual: 'gemini-3.8-flash',
  },
  deepseek: { load: chat, url: () => 'https://api.deepseek.com/v1', usual: 'deepseek-v4-pro' },
  xai: { load: chat, url: () => 'https://api.x.ai/v1', usual: 'grok-4.7' },
  openrouter: {
    load: () => import('./providers/openrouter.ts'),
    url: () => 'https://openrouter.ai/api/v1',
    usual: 'anthropic/claude-sonnet-5.5',
  },
  ollama: { load: () => import('./providers/ollama.ts'), url: () => 'http://127.0.0.1:11434/v1' },
  compat: { load: chat, url: () => undefined },
}

export const PROVIDER_NAMES = Object.keys(PROVIDERS) as ProviderName[]

const firstSet = (variables: readonly string[], env: Env) => variables.find((name) => env[name]?.trim())

/** The usual model of the first provider whose key is set. */
export function chooseModel(env: Env): string | undefined {
  const provider = PROVIDER_NAMES.find((name) => PROVIDERS[name].usual && firstSet(PROVIDER_KEYS[name], env))
  return provider && `${provider}/${PROVIDERS[provider].usual}`
}

export interface Endpoint {
  baseURL: string
  apiKey: string | undefined
  /** The variable that the key comes from, or should. */
  keyVariable: string
}

/** `own` is given for the run's provider, the only one that its base URL and BATON_API_KEY are meant for. */
export function endpointOf(provider: ProviderName, env: Env, own?: { baseUrl?: string }): Endpoint {
  const baseURL = own?.baseUrl ?? PROVIDERS[provider].url(env)
  if (!baseURL || !URL.canParse(baseURL)) {
    const remedy = own
      ? 'Give --base-url or set BATON_BASE_URL, such as http://localhost:8000/v1.'
      : "--base-url applies only to the provider of the run's own model."
    throw new BatonError('invalid', `The provider ${provider} has no valid address. ${remedy}`)
  }
  const variables = [...(own ? ['BATON_API_KEY'] : []), ...PROVIDER_KEYS[provider]]
  const keyVariable = firstSet(variables, env) ?? PROVIDER_KEYS[provider][0] ?? 'BATON_API_KEY'
  const apiKey = env[keyVariable]?.trim() || undefined
  if (!apiKey && PROVIDERS[provider].usual)
    throw new BatonError('unavailable', `There is no key for ${provider}. Set ${keyVariable}, or choose another model.`)
  if (apiKey && /[^ -~]/.test(apiKey))
    throw new BatonError('invalid', `${keyVariable} has a character that no key has. Copy the key again.`)
  return { baseURL: baseURL.replace(/\/+$/, ''), apiKey, keyVariable }
}
