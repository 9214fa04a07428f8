import { existsSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { readJson } from './files.ts'
import { layer, narrowing } from './layers.ts'
import { CONFIG_FILE, MCP_FILE, openRepository, type Repository } from './repository.ts'
import { type Config, configSchema } from './schema.ts'

export interface LoadedConfig {
  config: Config
  /** Whether the user has trusted the repository's own files as they now are. */
  trusted: boolean
  warnings: string[]
}

const mcpFileSchema = z.object({ mcpServers: configSchema.shape.mcpServers })

/** The home's config, and over it the repository's. The workspace need not exist. */
export const loadConfig = async (home: string, cwd: string): Promise<LoadedConfig> =>
  configOf(home, openRepository(home, cwd))

export const homeConfig = (home: string): Config => readJson(path.join(home, 'config.json'), configSchema) ?? {}

export function configOf(home: string, { folders, read, trusted }: Repository): LoadedConfig {
  let config = homeConfig(home)
  let servers: Config = {}
  const warnings: string[] = []
  const passOver = (what: string) => warnings.push(`Passed over ${what}. To allow it, read it and run: baton trust`)

  for (const folder of folders.toReversed()) {
    const configFile = path.join(folder, CONFIG_FILE)
    const wanted = readJson(configFile, configSchema, read)
    if (wanted) {
      const { kept, passedOver } = trusted ? { kept: wanted, passedOver: [] } : narrowing(config, wanted)
      config = layer(config, kept)
      if (passedOver.length) passOver(`${passedOver.join(', ')} in ${configFile}`)
    }
    const mcpFile = path.join(folder, MCP_FILE)
    if (trusted) servers = layer(servers, readJson(mcpFile, mcpFileSchema, read) ?? {})
    else if (existsSync(mcpFile)) passOver(mcpFile)
  }
  return { config: layer(servers, config), trusted, warnings }
}
