import { realpathSync, statSync } from 'node:fs'
import { DEFAULTS } from '../config/defaults.ts'
import { flagsSchema, type ParsedFlags, parseFlags } from '../config/flags.ts'
import { providerOf } from '../config/layers.ts'
import type { Config } from '../config/schema.ts'
import { BatonError } from '../kernel/errors.ts'
import { LIMITS } from '../kernel/limits.ts'
import type { Settings } from '../kernel/settings.ts'
import { chooseModel } from '../models/index.ts'

export function workspaceAt(folder: string, remedy = 'Give one with -C.'): string {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(folder)
  throw new BatonError('not-found', `The workspace ${folder} is not a folder. ${remedy}`)
}

/** A flag goes before the environment, and that before the config. */
export function newSettings(cwd: string, flags: ParsedFlags, config: Config, env: NodeJS.ProcessEnv): Settings {
  const configured = overlay(
    { ...DEFAULTS, cwd, limits: LIMITS },
    flagsSchema.parse(config, { jitless: true }),
    config,
    env,
  )
  const model = env.BATON_MODEL || configured.model || chooseModel(env)
  const settings = overlay({ ...configured, needsPrice: undefined }, { model, ...given(flags) }, config, env)
  return { ...settings, modelFlag: flags.model, baseUrl: flags.baseUrl ?? endpointFor(settings.model, config, env) }
}

/** What a run stored, with the flags that a person has given since, and the config's limits as they now are. */
export function overlay(stored: Settings, flags: ParsedFlags, config: Config, env: NodeJS.ProcessEnv): Settings {
  const { budgetTime, ...rest } = flags
  const moved = flags.model !== undefined && providerOf(flags.model) !== providerOf(stored.model)
  return {
    ...stored,
    // An endpoint is one provider's: another's key must never be sent to it.
    ...(moved && { baseUrl: endpointFor(flags.model, config, env) }),
    ...given({ ...rest, budgetTimeMs: budgetTime, modelFlag: flags.model }),
    ...(flags.budgetUsd !== undefined && { needsPrice: flags.budgetUsd !== null || undefined }),
    limits: { ...LIMITS, ...config.limits },
  }
}

function endpointFor(model: string | undefined, config: Config, env: NodeJS.ProcessEnv): string | undefined {
  if (env.BATON_BASE_URL) return parseFlags({ baseUrl: env.BATON_BASE_URL }).baseUrl
  return !config.model || providerOf(config.model) === providerOf(model) ? config.baseUrl : undefined
}

const given = <T extends object>(values: T) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as {
    [K in keyof T]?: Exclude<T[K], undefined>
  }
