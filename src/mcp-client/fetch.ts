import http from 'node:http'
import https from 'node:https'
import { Readable } from 'node:stream'
import type { FetchLike } from '@modelcontextprotocol/client'
import { proxyAgent, proxyFor } from '../models/proxy.ts'

const WITHOUT_BODY = [204, 205, 304]

/**
 * As much of `fetch` as the SDK uses, which follows redirects itself. Node's own ignores HTTPS_PROXY, and gives up on
 * a call or a stream that is silent for five minutes.
 */
export const fetchWith =
  (env: NodeJS.ProcessEnv): FetchLike =>
  async (address, { method, headers, body, signal } = {}) => {
    const url = new URL(address)
    const proxy = proxyFor(url, env)
    const agent = proxy && (await proxyAgent(proxy, url, {}))
    const named = { 'user-agent': 'baton', ...Object.fromEntries(new Headers(headers)) }
    const options = { method, agent, headers: named, signal: signal ?? undefined }
    const answer = await new Promise<http.IncomingMessage>((resolve, reject) =>
      (url.protocol === 'https:' ? https : http).request(url, options, resolve).on('error', reject).end(body),
    )
    const { statusCode: status = 0, headersDistinct } = answer
    const stream = WITHOUT_BODY.includes(status) ? void answer.resume() : (Readable.toWeb(answer) as ReadableStream)
    const received = Object.entries(headersDistinct).map(([name, values = []]): [string, string] => [
      name,
      values.join(', '),
    ])
    return new Response(stream, { status, headers: received })
  }
