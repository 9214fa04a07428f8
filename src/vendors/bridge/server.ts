import { once } from 'node:events'
import { getRequestListener } from '@hono/node-server'
import { createMcpHandler, type Tool as McpTool, Server } from '@modelcontextprotocol/server'
import type { Tool } from '../../agent/tool.ts'
import { version } from '../../kernel/package.ts'
import type { Json } from '../../kernel/values.ts'
import { BRIDGE_NAME } from '../vendor.ts'
import type { Calls } from './calls.ts'

/** Some clients give up on a call after a minute with no word of it. */
const PROGRESS_INTERVAL_MS = 15_000

const describe = async ({ name, description, inputSchema, effect }: Tool): Promise<McpTool> => ({
  name,
  description: typeof description === 'string' ? description : await description(),
  inputSchema: inputSchema as McpTool['inputSchema'],
  // Vendors run side by side only the calls that have this hint, and subagents must run so too.
  annotations: { readOnlyHint: effect !== 'write' },
})

export function listenerFor(calls: Calls) {
  const { fetch } = createMcpHandler(() => {
    const server = new Server({ name: BRIDGE_NAME, version: version() }, { capabilities: { tools: {} } })
    server.setRequestHandler('tools/list', async () => ({ tools: await Promise.all(calls.tools.map(describe)) }))
    server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
      const { signal, notify } = mcpReq
      const progressToken = params._meta?.progressToken
      let progress = 0
      const beat = setInterval(() => {
        if (progressToken === undefined || signal.aborted) return
        notify({ method: 'notifications/progress', params: { progressToken, progress: ++progress } }).catch(() => {})
      }, PROGRESS_INTERVAL_MS).unref()
      const result = await calls.run(params.name, (params.arguments ?? {}) as Record<string, Json>, signal)
      clearInterval(beat)
      if (!result && !signal.aborted) await once(signal, 'abort')
      return { content: [{ type: 'text', text: result?.text ?? '' }], isError: !result || result.error }
    })
    return server
  })
  return getRequestListener((request) => fetch(request), { overrideGlobalObjects: false })
}
