// Gives a run's agents the tools of the MCP servers that its config names. Baton's own server is in `mcp-server`.
import type { FamilyFactory } from '../agent/services.ts'
import type { Connections } from './tools.ts'

export const mcpClient: FamilyFactory = (services) => {
  let connections: Connections | undefined
  return {
    async tools() {
      if (!Object.keys(services.config.mcpServers ?? {}).length) return []
      connections = (await import('./tools.ts')).connectAll(services)
      return connections.tools
    },
    close: async () => connections?.close(),
  }
}
