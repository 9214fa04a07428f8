// The AI SDK's `fetch`, over node:http. Node's own is slower to load and to call, has time limits that cannot be
// changed, and ignores HTTPS_PROXY.
import type { Agent, IncomingMessage } from 'node:http'
import type { Env } from './providers.ts'
import { proxyAgent, proxyFor } from './proxy.ts'

export interface Outgoing {
  method: string
  headers: Record<string, string>
  /** JSON, or the pieces of it. A buffer is already well formed. */
  body: string | (string | Buffer)[]
  signal?: AbortSignal
}

/** As much of `fetch` as the SDK uses: it sends JSON to the base URL's host, and reads the answer as a stream. */
export type Fetch = typeof fetch & ((url: string, outgoing: Outgoing) => Promise<Response>)

/** Idle connections are closed before a router on the way forgets them. */
const POOL = { keepAlive: true, timeout: 60_000 }

export const silence = (ms: number): Error => new Error(`Nothing came for ${ms / 1000} s.`)

/** Text that was cut inside a character has half a surrogate pair, for which providers refuse the whole request. */
export function wellFormed(json: string): string {
  if (!json.includes('\\ud')) return json
  return json.replace(/\\(?:\\|ud[89a-f]\w\w)/g, (found) => (found.length > 2 ? '\ufffd' : found))
}

export async function createFetch(baseUrl: string, env: Env, silenceMs: number): Promise<Fetch> {
  const base = new URL(baseUrl)
  // Importing these modules would run their lazy getters, which load all of Node's own `fetch`.
  const http = base.protocol === 'https:' ? process.getBuiltinModule('https') : process.getBuiltinModule('http')
  const proxy = proxyFor(base, env)
  const agent: Agent = proxy ? await proxyAgent(proxy, base, POOL) : new http.Agent(POOL)
  // Given a URL, Node would keep several copies of all its parts for as long as each request lasts.
  const { protocol, hostname: host, port, auth } = process.getBuiltinModule('url').urlToHttpOptions(base)

  const send = (url: string, { method, headers, body, signal }: Outgoing) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      const pieces = [body].flat().map((piece) => (typeof piece === 'string' ? wellFormed(piece) : piece))
      const length = pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0)
      const { pathname, search } = new URL(url)
      const request = http.request({
        protocol,
        host,
        port,
        auth,
        agent,
        method,
        path: pathname + search,
        headers: { ...headers, 'content-length': length },
      })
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
  return send as Fetch
}

function responseOf(incoming: IncomingMessage, timer: NodeJS.Timeout) {
  const { statusCode = 0, statusMessage, headers } = incoming
  // A gateway's front page, which is what a base URL with the wrong path tends to reach.
  const page = statusCode === 200 && headers['content-type']?.startsWith('text/html')
  return {
    ok: statusCode < 300 && !page,
    status: page ? 404 : statusCode,
    statusText: page ? 'This is a web page, not an API.' : statusMessage,
    headers: new Map(Object.entries(headers)),
    body: { getReader: () => readerOf(incoming, timer) },
  }
}

/**
 * Takes the body as it comes, whether or not it is read: the SDK abandons a stream that opens with an error, and an
 * unread response would hold its connection and its timer.
 */
function readerOf(incoming: IncomingMessage, timer: NodeJS.Timeout) {
  const chunks: Buffer[] = []
  let wake = () => {}
  incoming.on('readable', () => {
    for (let chunk = incoming.read(); chunk; chunk = incoming.read()) chunks.push(chunk)
  })
  for (const event of ['readable', 'end', 'error']) incoming.on(event, () => wake())
  return {
    async read() {
      timer.refresh()
      while (!chunks.length) {
        if (incoming.errored) throw incoming.errored
        if (incoming.readableEnded) return { done: true }
        await new Promise<void>((resolve) => {
          wake = resolve
        })
      }
      return { done: false, value: chunks.shift() }
    },
    cancel: async () => void incoming.destroy(),
    releaseLock() {},
  }
}
