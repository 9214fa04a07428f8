// Codex's own configuration: where the user keeps it, and how a setting is given on the command line.
import path from 'node:path'
import { BatonError } from '../../kernel/errors.ts'
import { textAt } from '../../workspace/paths.ts'

type Value = string | number | boolean | string[] | { [key: string]: Value }

/** By dotted name. One that is undefined is left as the user has it. */
export type Settings = Record<string, Value | undefined>

export const codexHome = (env: NodeJS.ProcessEnv): string => env.CODEX_HOME || path.join(env.HOME ?? '', '.codex')

export const configIn = (folder: string): string => textAt(path.join(folder, 'config.toml'))?.trim() ?? ''

/** The names of the MCP servers in the user's config. */
export async function ownServers(env: NodeJS.ProcessEnv): Promise<string[]> {
  const config = configIn(codexHome(env))
  if (!config.includes('mcp_servers')) return []
  const { parse } = await import('smol-toml')
  try {
    return Object.keys(parse(config, { integersAsBigInt: 'asNeeded' }).mcp_servers ?? {})
  } catch {
    // The parser's message would quote the file, and any key in it.
    throw new BatonError('unavailable', `Codex's config.toml in ${codexHome(env)} is not valid TOML. Correct it.`)
  }
}

export const asFlags = (settings: Settings): string[] =>
  Object.entries(settings).flatMap(([name, value]) => (value === undefined ? [] : ['-c', `${name}=${toml(value)}`]))

/** JSON's strings are TOML's too, except that TOML wants DEL escaped. */
const toml = (value: Value): string =>
  typeof value === 'object' && !Array.isArray(value)
    ? `{${Object.entries(value).map(([key, each]) => `${toml(key)}=${toml(each)}`)}}`
    : JSON.stringify(value).replaceAll('\x7f', '\\u007f')
