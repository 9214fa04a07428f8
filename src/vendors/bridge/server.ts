// An MCP server on HTTP with tools and nothing else. It does without the SDK, which takes longer to load than a vendor
// takes to start, and a vendor waits for its tools before its first request.

import { timingSafeEqual } from 'node:crypto'
import http from 'node:http'
import { json } from 'node:stream/consumers'
import * as z from 'zod'
import type { Tool } from '../../agent/tool.ts'
import { specOf } from '../../agent/toolset.ts'
import type { Json } from '../../kernel/values.ts'
import { anyText, ifValid, parseAs } from '../parsing.ts'
import { BRIDGE_NAME } from '../vendor.ts'
import type { Calls } from './calls.ts'

/** The revisions that begin with `initialize`. A newer client falls back to them when its first method is not found. */
const REVISIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05']
const METHOD_NOT_FOUND = { code: -32601, message: 'Method not found' }
const INVALID_PARAMS = { code: -32602, message: 'tools/call takes a name, and arguments that are an object' }
const INVALID_REQUEST = { code: -32600, message: 'The body must be one JSON-RPC request or notification' }

/** Some clients give up on a call after a minute with no word of it. */
const PROGRESS_INTERVAL_MS = 15_000

const id = z.union([z.string(), z.number()]).optional()
const messageSchema = z.object({
  id,
  method: z.string(),
  params: z
    .object({
      protocolVersion: anyText,
      name: z.string(),
      arguments: z.record(z.string(), z.custom<Json>()).nullable(),
      requestId: id,
      _meta: ifValid(z.object({ progressToken: id })),
    })
    .partial()
    .catch({}),
})
type Message = z.output<typeof messageSchema>

/** Serves a task's tools to whoever has the token. It does not listen: it is handed its connections. */
export function createServer(calls: Calls, token: string): http.Server {
  const expected = Buffer.from(`Bearer ${token}`)
  const open = new Map<Message['id'], http.ServerResponse>()

  async function serve(request: http.IncomingMessage, response: http.ServerResponse): Promise<unknown> {
    const given = Buffer.from(request.headers.authorization ?? '')
    // Only a web page sends an origin, and the protocol has a local server refuse those.
    if (request.headers.origin || given.length !== expected.length || !timingSafeEqual(given, expected))
      return response.writeHead(403).end()
    if (request.method !== 'POST') return response.writeHead(405, { allow: 'POST' }).end()
    const reply = (status: number, body: object) =>
      response
        .writeHead(status, { 'content-type': 'application/json' })
        .end(`${JSON.stringify({ jsonrpc: '2.0', ...body })}\n`)
    const message = parseAs(messageSchema, await json(request).catch(() => undefined))
    if (!message) return reply(400, { id: null, error: INVALID_REQUEST })
    const { id, method, params } = message
    if (method === 'notifications/cancelled') open.get(params.requestId)?.end()
    if (id === undefined) return response.writeHead(202).end()
    if (method !== 'tools/call') {
      const result = await resultOf(message, calls.tools)
      return reply(200, { id, ...(result ? { result } : { error: METHOD_NOT_FOUND }) })
    }
    if (!params.name) return reply(200, { id, error: INVALID_PARAMS })
    open.set(id, response)
    response.on('close', () => open.delete(id))
    return call(calls, message, response)
  }

  return http.createServer((request, response) =>
    serve(request, response).catch(() => (response.headersSent ? response.destroy() : response.writeHead(500).end())),
  )
}

async function resultOf({ method, params }: Message, tools: Tool[]): Promise<object | undefined> {
  if (method === 'ping') return {}
  if (method === 'tools/list') return { tools: await Promise.all(tools.map(describe)) }
  if (method !== 'initialize') return undefined
  return {
    protocolVersion: REVISIONS.find((each) => each === params.protocolVersion) ?? REVISIONS[0],
    capabilities: { tools: {} },
    serverInfo: { name: BRIDGE_NAME, version: '1' },
  }
}

const describe = async (tool: Tool) => ({
  ...(await specOf(tool)),
  // Vendors run side by side only the calls that have this hint, and subagents must run so too.
  annotations: { readOnlyHint: tool.effect !== 'write' },
})

/** Answers as a stream of events, which a call of any length keeps open. The call is cancelled if that closes. */
async function call(calls: Calls, { id, params }: Message, response: http.ServerResponse): Promise<void> {
  const write = (text: string) => response.writableEnded || response.write(text)
  const event = (message: object) => `data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`
  const progressToken = params._meta?.progressToken
  let progress = 0
  const beat = setInterval(() => {
    const news = { method: 'notifications/progress', params: { progressToken, progress: ++progress } }
    write(progressToken === undefined ? ':\n\n' : event(news))
  }, PROGRESS_INTERVAL_MS)
  const cancelling = new AbortController()
  response.on('close', () => {
    clearInterval(beat)
    cancelling.abort()
  })
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()

  const answer = await calls.run(params.name ?? '', params.arguments ?? {}, cancelling.signal)
  if (!answer) return
  write(event({ id, result: { content: [{ type: 'text', text: answer.text }], isError: answer.error } }))
  response.end()
}
