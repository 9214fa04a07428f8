// What a run would work with, settled from its options, the environment and the config. Nothing is stored or started.
import path from 'node:path'
import { type Flags, type ParsedFlags, parseFlags } from '../config/flags.ts'
import { layer } from '../config/layers.ts'
import { type LoadedConfig, loadConfig } from '../config/load.ts'
import type { Config } from '../config/schema.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Settings } from '../kernel/settings.ts'
import { nameOf } from '../models/index.ts'
import type { Context } from './context.ts'
import { newSettings, workspaceAt } from './settings.ts'

export interface RunOptions extends Flags {
  /** Letters, digits, `-` and `_`. One that exists is refused. */
  id?: string
  /** The workspace; on `resume`, where it has moved to. */
  cwd?: string
  /** Leave it running in another process: in the background, or on a worker where there is a cluster. */
  detach?: boolean
  /** The caller will answer questions and approvals, so the run waits for them. */
  attended?: boolean
  /** The root agent waits for the next message instead of ending, until `endChat`. */
  chatting?: boolean
  /** Tool servers besides the config's. They may hold keys, so they are not stored: give them again on `resume`. */
  mcpServers?: Config['mcpServers']
}

export interface Plan extends LoadedConfig {
  settings: Settings
}

/** The options that are a run's settings. One that is no option at all is refused. */
export function flagsOf({ id, cwd, detach, attended, chatting, mcpServers, ...flags }: RunOptions): ParsedFlags {
  return parseFlags(flags)
}

export async function planRun(context: Context, options: RunOptions): Promise<Plan> {
  const { model } = context.options
  const flags = flagsOf({ ...options, model: options.model ?? (typeof model === 'object' ? nameOf(model) : model) })
  const cwd = workspaceAt(path.resolve(context.cwd, options.cwd ?? '.'))
  const loaded = await configFor(context, cwd, options)
  return { ...loaded, settings: newSettings(cwd, flags, loaded.config, context.env) }
}

export async function configFor({ home }: Context, cwd: string, options: RunOptions): Promise<LoadedConfig> {
  const { mcpServers, detach } = options
  if (mcpServers && detach)
    throw new BatonError('unsupported', 'A detached run cannot be given mcpServers. Put them in config.json.')
  const loaded = await loadConfig(home, cwd)
  return mcpServers ? { ...loaded, config: layer(loaded.config, { mcpServers }) } : loaded
}
