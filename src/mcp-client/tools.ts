import { createHash } from 'node:crypto'
import type { CallToolResult, Tool as McpTool } from '@modelcontextprotocol/client'
import type { Services } from '../agent/services.ts'
import type { Tool } from '../agent/tool.ts'
import { BatonError } from '../kernel/errors.ts'
import type { JsonSchema } from '../kernel/values.ts'
import { Connection } from './connection.ts'

/** The longest name that every provider takes. */
const NAME_CHARS = 64

export interface Connections {
  /** Rejects, with the remedy, if any server fails. */
  tools: Promise<Tool[]>
  close(): Promise<void>
}

export const connectionsOf = (services: Services): Connection[] =>
  Object.entries(services.config.mcpServers ?? {}).map(([name, config]) => new Connection(name, config, services))

export function connectAll(services: Services): Connections {
  const connections = connectionsOf(services)
  const listing = connections.map(async (server) => (await server.tools()).map((tool) => ({ server, tool })))
  const taken = new Set<string>()
  return {
    tools: Promise.all(listing).then((lists) =>
      lists.flat().map(({ server, tool }) => toolOf(nameFor(server.name, tool.name, taken), server, tool, services)),
    ),
    close: async () => void (await Promise.allSettled(connections.map((each) => each.close()))),
  }
}

/** `mcp__SERVER__TOOL`, in the characters that providers take. One that is too long, or taken, ends in a hash. */
function nameFor(server: string, tool: string, taken: Set<string>): string {
  const whole = `mcp__${server}__${tool}`
  let name = whole.replace(/[^\w-]/g, '_')
  if (name.length > NAME_CHARS || taken.has(name))
    name = `${name.slice(0, NAME_CHARS - 9)}_${createHash('sha256').update(whole).digest('hex').slice(0, 8)}`
  taken.add(name)
  return name
}

function toolOf(name: string, server: Connection, tool: McpTool, { workspace }: Services): Tool {
  const onlyReads = tool.annotations?.readOnlyHint === true
  return {
    name,
    description: tool.description ?? tool.title ?? tool.name,
    inputSchema: tool.inputSchema as JsonSchema,
    effect: onlyReads ? 'read' : 'write',
    // A server runs outside the sandbox, so only its own hint can tell whether a read-only agent may have a tool.
    offered: ({ scope }) => onlyReads || workspace.at(scope).mode !== 'read-only',
    async run(input, { signal }) {
      const result = await server.call(tool.name, input, signal)
      if (result.isError) throw new BatonError('invalid', textOf(result) || 'The tool failed.')
      return textOf(result)
    },
  }
}

function textOf({ content = [], structuredContent }: CallToolResult): string {
  if (!content.length && structuredContent !== undefined) return JSON.stringify(structuredContent)
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text
    if (part.type === 'resource_link') return `${part.name}: ${part.uri}`
    if (part.type === 'resource' && 'text' in part.resource) return part.resource.text
    return `[A part of the type ${part.type} was left out: only text is passed on.]`
  })
  return parts.join('\n')
}
