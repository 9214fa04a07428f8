import { once } from 'node:events'
import http from 'node:http'
import type { AddressInfo } from 'node:net'
import { gunzipSync } from 'node:zlib'
import type { Dialect, Turn } from './dialect.ts'
import { anthropic } from './dialects/anthropic.ts'
import { chat } from './dialects/chat.ts'
import { gemini } from './dialects/gemini.ts'
import { responses } from './dialects/responses.ts'
import { type Answer, type Fault, httpError, normalise, type ReportedUsage, type ScriptedReply } from './replies.ts'
import { ScriptedRequest } from './request.ts'

export type Script = (request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>

export interface ScriptedModelOptions {
  /** False neither keeps nor checks requests, and always streams, so that the server costs a benchmark little. */
  record?: boolean
  /** What every reply reports, unless it has its own. By default a token for each four bytes. */
  usage?: ReportedUsage
  /** Refuses a request of more tokens than this, in the provider's words. */
  contextWindow?: number
  /** By default any free one. */
  port?: number
}

export interface ScriptedModel {
  /** The base URL, ending in `/v1`. */
  readonly url: string
  script: Script
  readonly requests: ScriptedRequest[]
  /** How many whole replies it has sent. */
  served: number
  /** The sum of what those replies reported. */
  readonly usage: Required<ReportedUsage>
  inFlight: number
  /** The most requests that were in flight at once. */
  peak: number
  /** Why it refused requests as a real endpoint would, and what the script threw. A test expects none. */
  readonly refusals: string[]
  close(): Promise<void>
}

const DIALECTS: Dialect[] = [chat, anthropic, responses, gemini]
const tokensIn = (bytes: number) => Math.max(1, Math.ceil(bytes / 4))

/** Serves a model on loopback whose every reply comes from `script`. */
export async function startScriptedModel(script: Script, options: ScriptedModelOptions = {}): Promise<ScriptedModel> {
  const { record = true, contextWindow = Number.POSITIVE_INFINITY, port = 0 } = options
  let turns = 0

  const server = http.createServer({ keepAliveTimeout: 600_000 }, (incoming, response) => {
    const pieces: Buffer[] = []
    incoming.on('data', (piece) => pieces.push(piece))
    incoming.on('end', () => serve(incoming, Buffer.concat(pieces), response).catch(() => response.destroy()))
  })
  await once(server.listen({ port, host: '127.0.0.1', backlog: 4096 }), 'listening')

  const model: ScriptedModel = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    script,
    requests: [],
    served: 0,
    usage: { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 },
    inFlight: 0,
    peak: 0,
    refusals: [],
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  }
  return model

  async function serve(
    { url = '', method, headers }: http.IncomingMessage,
    sent: Buffer,
    response: http.ServerResponse,
  ) {
    const [path = ''] = url.split('?')
    const raw = headers['content-encoding'] === 'gzip' ? gunzipSync(sent) : sent
    if (path.endsWith('/count_tokens')) return sendJson(response, 200, { input_tokens: tokensIn(raw.length) })
    const dialect = DIALECTS.find((each) => each.path.test(path))
    if (!dialect || method !== 'POST') return sendJson(response, 404, chat.error(404, `Nothing is at ${path}.`))

    const request = new ScriptedRequest(dialect, path, headers, raw)
    if (record) model.requests.push(request)
    model.peak = Math.max(model.peak, ++model.inFlight)
    response.on('close', () => model.inFlight--)
    const reply = await replyTo(request, dialect)
    if (response.destroyed) return
    if ('fault' in reply) return misbehave(reply, request, dialect, response)

    const turn = turnOf(reply, request)
    model.served++
    for (const key of ['inputTokens', 'cachedInputTokens', 'outputTokens'] as const)
      model.usage[key] += turn.usage?.[key] ?? 0
    const body = () => request.body
    if (record && !request.body.stream && !path.includes(':stream'))
      return sendJson(response, 200, dialect.whole(turn, body))
    const { events, closing } = dialect.stream(turn, body)
    openStream(response)
    if (reply.chunks) for (const event of events.splice(0)) response.write(event)
    response.end(events.join('') + closing.join(''))
  }

  async function replyTo(request: ScriptedRequest, dialect: Dialect): Promise<Answer | Fault> {
    const refuse = (message: string) => {
      model.refusals.push(message)
      return httpError(400, { message })
    }
    const objection = record && request.objection
    if (objection) return refuse(objection)
    const tokens = tokensIn(request.bytes)
    if (tokens > contextWindow) return httpError(400, dialect.tooLong(tokens, contextWindow))
    try {
      return normalise(await model.script(request))
    } catch (error) {
      return refuse(`The script threw ${error}`)
    }
  }

  function misbehave(fault: Fault, request: ScriptedRequest, dialect: Dialect, response: http.ServerResponse) {
    if (fault.fault === 'http')
      return sendJson(response, fault.status, dialect.error(fault.status, fault.message, fault.code), fault.headers)
    if (fault.fault === 'reset' && !fault.text) return void response.socket?.resetAndDestroy()
    const { events } = dialect.stream(turnOf({ text: fault.text, usage: null }, request), () => request.body)
    openStream(response).flushHeaders()
    response.write(events.join(''), () => {
      if (fault.fault === 'cut') response.end()
      if (fault.fault === 'reset') response.destroy()
    })
  }

  function turnOf(answer: Answer, request: ScriptedRequest): Turn {
    const { text = '', reasoning = '', chunks = 1 } = answer
    const id = String(++turns)
    const calls = (answer.calls ?? []).map((call, index) => ({
      id: call.id === null ? undefined : (call.id ?? `call_${id}_${index}`),
      name: call.name,
      json: typeof call.input === 'string' ? call.input : JSON.stringify(call.input),
    }))
    const written = calls.reduce((sum, { json }) => sum + json.length, text.length + reasoning.length)
    const { usage = options.usage ?? { inputTokens: tokensIn(request.bytes), outputTokens: tokensIn(written) } } =
      answer
    return {
      id,
      model: record ? request.model : 'scripted',
      text,
      reasoning,
      calls,
      finish: answer.finish ?? (calls.length ? 'tool-calls' : 'stop'),
      usage: usage && { cachedInputTokens: 0, ...usage },
      split: (whole) => split(whole, chunks),
    }
  }
}

const openStream = (response: http.ServerResponse) => response.writeHead(200, { 'content-type': 'text/event-stream' })

function sendJson(response: http.ServerResponse, status: number, body: object, headers?: Record<string, string>): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
}

/** At most `count` pieces, none empty and none with half a character. */
function split(text: string, count: number): string[] {
  if (count === 1) return text ? [text] : []
  const characters = [...text]
  const edge = (piece: number) => Math.ceil((piece * characters.length) / count)
  return Array.from({ length: count }, (_, n) => characters.slice(edge(n), edge(n + 1)).join('')).filter(Boolean)
}
