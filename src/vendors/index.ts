import type { FamilyFactory } from '../agent/services.ts'
import type { Connections } from './mcp/tools.ts'
import type { Vendor } from './vendor.ts'

/** Other vendors' agents as providers, and the tools of MCP servers. */
export const vendors: FamilyFactory = (services) => {
  const provider = (load: (name: string) => Promise<Vendor>) => async (name: string) => {
    const [{ providerOf }, vendor] = await Promise.all([import('./provider.ts'), load(name)])
    return providerOf(name, vendor)
  }
  let connections: Connections | undefined
  return {
    providers: {
      'claude-code': provider(async () => (await import('./claude-code/index.ts')).claudeCode),
      codex: provider(async () => (await import('./codex/index.ts')).codex),
      'acp:': provider(async (name) => (await import('./acp/index.ts')).acpAgent(name.slice('acp:'.length))),
    },
    async tools() {
      if (!Object.keys(services.config.mcpServers ?? {}).length) return []
      connections = (await import('./mcp/tools.ts')).connectAll(services)
      return connections.tools
    },
    close: async () => connections?.close(),
  }
}
