// Serves Baton's tools to a vendor's program over MCP, for as long as that program runs.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import net from 'node:net'
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Endpoint } from '../vendor.ts'
import type { Calls } from './calls.ts'

/** Listens on loopback. The program needs only the port to start, so the server's code loads while it does. */
export async function openBridge(calls: Calls): Promise<{ endpoint: Endpoint; close(): void }> {
  const token = randomBytes(24).toString('hex')
  const listener = net.createServer({ noDelay: true })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  const server = nextTurn().then(async () => (await import('./server.ts')).createServer(calls, token))
  const sockets = new Set<net.Socket>()
  listener.on('connection', async (socket) => {
    sockets.add(socket)
    socket.on('error', () => {}).on('close', () => sockets.delete(socket))
    const ready = await server
    if (!socket.destroyed) ready.emit('connection', socket)
  })
  return {
    endpoint: { url: `http://127.0.0.1:${(listener.address() as net.AddressInfo).port}/mcp`, token },
    close() {
      listener.close()
      for (const socket of sockets) socket.destroy()
    },
  }
}
