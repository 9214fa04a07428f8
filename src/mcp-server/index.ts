// `baton mcp`: lets another agent start and steer runs. The tools of other MCP servers come in through `mcp-client`.
import { McpServer } from '@modelcontextprotocol/server'
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio'
import { version } from '../kernel/package.ts'
import type { Guest } from '../library/guest.ts'
import { registerTools } from './tools.ts'

const INSTRUCTIONS = `Baton does long or many-agent work in this workspace, in the background. A run outlives this session, survives crashes, and keeps to the budget and sandbox that the user set. Its agents see none of this conversation. Start a run, then call status with wait until it stops, or give the user its id.`

/** Serves on standard input and output until the client leaves or `signal` aborts. The runs go on. */
export async function serveMcp(guest: Guest, signal: AbortSignal): Promise<void> {
  const transport = new StdioServerTransport()
  const server = serveStdio(
    () => {
      const options = { instructions: INSTRUCTIONS, capabilities: { tools: { listChanged: false } } }
      const server = new McpServer({ name: 'baton', version: version() }, options)
      registerTools(server, guest)
      return server
    },
    { transport, onerror: (error) => console.error(`baton: ${error.message}`) },
  )
  await new Promise<void>((resolve) => {
    // The SDK has no event for the end of the connection, so its own handler on the transport is wrapped.
    const { onclose } = transport
    transport.onclose = () => resolve(onclose?.())
    signal.addEventListener('abort', () => resolve())
  })
  await server.close()
}
