import { existsSync, readFileSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { BatonError, messageOf } from '../kernel/errors.ts'
import { type Config, configSchema } from './schema.ts'

export interface LoadedConfig {
  config: Config
  /** Whether the user has trusted the repository's own files as they now are. */
  trusted: boolean
  warnings: string[]
}

export async function loadConfig(home: string, _cwd: string): Promise<LoadedConfig> {
  return { config: readConfig(path.join(home, 'config.json')), trusted: false, warnings: [] }
}

function readConfig(file: string): Config {
  if (!existsSync(file)) return {}
  try {
    return configSchema.parse(JSON.parse(new TextDecoder().decode(readFileSync(file))))
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)
    throw new BatonError('invalid', `Cannot use ${file}. Correct it or remove it:\n${cause}`)
  }
}
