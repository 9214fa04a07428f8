import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import type { AddressInfo } from 'node:net'
import { once as onFirstUse } from '../../workspace/once.ts'
import type { Endpoint } from '../vendor.ts'
import type { Calls } from './calls.ts'

/** Serves a task's tools on loopback, to whoever has the token, for as long as one program runs. */
export async function openBridge(calls: Calls): Promise<{ endpoint: Endpoint; close(): Promise<void> }> {
  const token = randomBytes(24).toString('hex')
  const expected = Buffer.from(`Bearer ${token}`)
  const listener = onFirstUse(async () => (await import('./server.ts')).listenerFor(calls))

  const server = http.createServer(async (request, response) => {
    const given = Buffer.from(request.headers.authorization ?? '')
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) response.writeHead(403).end()
    else await (await listener())(request, response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  // The SDK loads while the program starts, and not before.
  setTimeout(listener, 10)

  return {
    endpoint: { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`, token },
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  }
}
