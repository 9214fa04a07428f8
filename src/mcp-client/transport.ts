import { SSEClientTransport, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client'
import type { Services } from '../agent/services.ts'
import type { Config } from '../config/schema.ts'
import { BatonError } from '../kernel/errors.ts'
import { complaintsOf } from '../workspace/process/complaints.ts'
import { fetchWith } from './fetch.ts'
import { transportOver } from './stdio.ts'

export type ServerConfig = NonNullable<Config['mcpServers']>[string]

/** A way to a configured server, which is started if it is a program. `complaints` gives a program's last errors. */
export async function openTransport(
  config: ServerConfig,
  { env, workspace }: Services,
): Promise<{ transport: Transport; complaints: () => string }> {
  const expand = (text: string) => expanded(text, env)
  const expandAll = (table: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(table).map(([name, value]) => [name, expand(value)]))
  if ('url' in config) {
    const Http = config.type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport
    const options = { fetch: fetchWith(env), requestInit: { headers: expandAll(config.headers) } }
    return { transport: new Http(new URL(expand(config.url)), options), complaints: () => '' }
  }
  const own = expandAll(config.env)
  const child = await workspace.at({}).spawn([config.command, ...(config.args ?? [])].map(expand), { env: own })
  return { transport: transportOver(child), complaints: complaintsOf(child, { ...env, ...own }) }
}

/** Fills in `${NAME}` and `${NAME:-default}`, so that a shared file need hold no secret. */
const expanded = (text: string, env: NodeJS.ProcessEnv): string =>
  text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
    const value = env[name] || (fallback ?? env[name])
    if (value === undefined) throw new BatonError('invalid', `it needs the variable ${name}, which is not set`)
    return value
  })
