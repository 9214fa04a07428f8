import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { Client, type Tool as McpTool, SseError, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import type { Services } from '../agent/services.ts'
import { loadConfig } from '../config/load.ts'
import { BatonError, messageOf } from '../kernel/errors.ts'
import { version } from '../kernel/package.ts'
import { withoutKeys } from '../workspace/process/complaints.ts'
import { openTransport, type ServerConfig } from './transport.ts'

/** How long closing waits for a server on HTTP to end its session. */
const FAREWELL_MS = 1000

/** One MCP server, shared by all of a run's agents. If it goes away, the next call connects again. */
export class Connection {
  readonly name: string
  readonly #config: ServerConfig
  readonly #services: Services
  #client?: Promise<Client>
  #complaints = () => ''

  constructor(name: string, config: ServerConfig, services: Services) {
    this.name = name
    this.#config = config
    this.#services = services
  }

  /** Rejects as `unavailable`, with the remedy. */
  async tools(): Promise<McpTool[]> {
    try {
      const client = await this.#connected()
      // A shared `.mcp.json` may list `baton mcp`. Through it an agent could start runs outside this one's limits.
      if (client.getServerVersion()?.name === 'baton' || !client.getServerCapabilities()?.tools) {
        await this.close()
        return []
      }
      return (await client.listTools(undefined, { timeout: this.#services.settings.limits.mcpConnectMs })).tools
    } catch (error) {
      const check = 'url' in this.#config ? 'its url and headers, and that it is running' : 'its command, args and env'
      const remedy = `Check ${check}, or remove it from ${await this.#origin()}.`
      throw new BatonError('unavailable', `Cannot use the MCP server "${this.name}": ${this.#explain(error)} ${remedy}`)
    }
  }

  async call(name: string, input: Record<string, unknown>, signal: AbortSignal) {
    const timeout = this.#services.settings.limits.mcpCallMs
    const connected = this.#connected()
    try {
      // A server sends progress only to a caller that listens for it.
      const options = { signal, timeout, resetTimeoutOnProgress: true, onprogress() {} }
      return await (await connected).callTool({ name, arguments: input }, options)
    } catch (error) {
      // A server on HTTP that has restarted no longer knows the session.
      const { status } = error as { status?: number }
      if ((status === 404 || status === 400) && this.#client === connected) await this.close()
      throw new BatonError('unavailable', `The MCP server "${this.name}" failed: ${this.#explain(error)}`)
    }
  }

  async close(): Promise<void> {
    const closing = this.#client
    this.#client = undefined
    const client = await closing?.catch(() => undefined)
    // Unless it is told, a server on HTTP keeps the session and all that belongs to it, such as a browser.
    if (client?.transport instanceof StreamableHTTPClientTransport)
      await Promise.race([
        client.transport.terminateSession().catch(() => {}),
        sleep(FAREWELL_MS, null, { ref: false }),
      ])
    await client?.close()
  }

  #connected(): Promise<Client> {
    if (this.#client) return this.#client
    const forget = () => {
      if (this.#client === connecting) this.#client = undefined
    }
    const connecting = this.#connect(forget)
    connecting.catch(forget)
    return (this.#client = connecting)
  }

  async #connect(onclose: () => void): Promise<Client> {
    const { transport, complaints } = await openTransport(this.#config, this.#services)
    this.#complaints = complaints
    // Some older servers on standard input exit when they are asked for their versions.
    const mode = transport instanceof StreamableHTTPClientTransport ? 'auto' : 'legacy'
    const client = new Client({ name: 'baton', version: version() }, { versionNegotiation: { mode } })
    try {
      // The SDK's own limit leaves out the wait for an SSE server's first event.
      const timeout = this.#services.settings.limits.mcpConnectMs
      const late = sleep(timeout, null, { ref: false }).then(() => Promise.reject(new Error('Connecting timed out')))
      await Promise.race([client.connect(transport, { timeout }), late])
    } catch (error) {
      await transport.close()
      throw error
    }
    client.onclose = onclose
    // An SSE session ends with its stream. The SDK would open another, and use it with no handshake.
    client.onerror = (error) => void (error instanceof SseError && client.close())
    return client
  }

  /** Where the user would remove this server: in Baton's config, or in the editor or program that passed it in. */
  async #origin(): Promise<string> {
    const { home, settings } = this.#services
    const { config } = await loadConfig(home, settings.cwd)
    return isDeepStrictEqual(config.mcpServers?.[this.name], this.#config)
      ? 'mcpServers in config.json or .mcp.json'
      : 'the MCP servers of the editor or program that started Baton'
  }

  #explain(error: unknown): string {
    const { status } = error as { status?: number }
    const facts = [status && `HTTP ${status}`, rootOf(error), this.#complaints() && `it said: ${this.#complaints()}`]
    const message = withoutKeys(messageOf(error), this.#services.env).slice(0, 300)
    return [message, ...facts]
      .filter(Boolean)
      .join('; ')
      .replace(/(?<![.?])$/, '.')
  }
}

/** The SDK wraps the reason that a connection failed. */
function rootOf(error: unknown): string | undefined {
  const { cause } = error as Error
  return cause ? (rootOf(cause) ?? messageOf(cause)) : undefined
}
