// The AI SDK's `fetch`, over node:http. Node's own is slower to load and to call, has time limits that cannot be
// changed, and ignores HTTPS_PROXY.
import type { Agent, IncomingMessage } from 'node:http'
import type { Env } from './providers.ts'
import { proxyAgent, proxyFor } from './proxy.ts'

export interface Post {
  headers: Record<string, string>
  /** JSON, or the pieces of it. */
  body: string | Buffer[]
  signal?: AbortSignal
}

/** It has as much of `fetch` as the providers use. */
export type Fetch = typeof fetch & ((url: string, post: Post) => Promise<Response>)

/** Idle connections are closed before a router on the way forgets them. */
const POOL = { keepAlive: true, timeout: 60_000 }

export const silence = (ms: number): Error => new Error(`Nothing came for ${ms / 1000} s.`)

/** Text that was cut inside a character has half a surrogate pair, for which providers refuse the whole request. */
export function encode(json: string): Buffer {
  if (!json.includes('\\ud')) return Buffer.from(json)
  return Buffer.from(json.replace(/\\(?:\\|ud[89a-f]\w\w)/g, (found) => (found.length > 2 ? '\ufffd' : found)))
}

export async function createFetch(baseUrl: string, env: Env, silenceMs: number): Promise<Fetch> {
  const base = new URL(baseUrl)
  // Importing these would run their lazy getters, which load all of Node's own `fetch`.
  const http = base.protocol === 'https:' ? process.getBuiltinModule('https') : process.getBuiltinModule('http')
  const proxy = proxyFor(base, env)
  const agent: Agent = proxy ? await proxyAgent(proxy, base, POOL) : new http.Agent(POOL)

  const post = (url: string, { headers, body, signal }: Post) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      const pieces = typeof body === 'string' ? [encode(body)] : body
      const length = pieces.reduce((sum, piece) => sum + piece.length, 0)
      const request = http.request(url, { method: 'POST', agent, headers: { ...headers, 'content-length': length } })
      let response: IncomingMessage | undefined

      const settle = () => {
        clearTimeout(timer)
        signal?.removeEventListener('abort', abort)
      }
      const fail = (error: Error) => {
        settle()
        ;(response ?? request).destroy(error)
        reject(error)
      }
      const abort = () => fail(signal?.reason)
      const timer = setTimeout(() => fail(silence(silenceMs)), silenceMs)
      signal?.addEventListener('abort', abort)

      request.on('error', fail).on('close', settle)
      request.on('response', (incoming) => {
        response = incoming
        resolve(responseOf(incoming, timer))
      })
      for (const piece of pieces) request.write(piece)
      request.end()
    })
  return post as Fetch
}

function responseOf(incoming: IncomingMessage, timer: NodeJS.Timeout) {
  const { statusCode = 0, statusMessage, headers } = incoming
  // A gateway's front page, which is what a base URL with the wrong path tends to reach.
  const page = statusCode === 200 && headers['content-type']?.startsWith('text/html')
  const chunks = incoming[Symbol.asyncIterator]()
  const reader = {
    read() {
      timer.refresh()
      return chunks.next()
    },
    cancel: async () => void incoming.destroy(),
    releaseLock() {},
  }
  return {
    ok: statusCode < 300 && !page,
    status: page ? 404 : statusCode,
    statusText: page ? 'This is a web page, not an API.' : statusMessage,
    headers: new Map(Object.entries(headers)),
    body: { getReader: () => reader },
  }
}
