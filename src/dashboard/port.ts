// A browser keeps service workers and storage for each port, so whatever was once served on a well-known port could read
// the token from the URL. The dashboard's port is therefore one that the system picked. It is remembered, so that an
// open page finds the server again after a restart.
import { once } from 'node:events'
import fs from 'node:fs'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import path from 'node:path'
import { BatonError, messageOf } from '../kernel/errors.ts'

const ADDRESS = '127.0.0.1'
const ANY_FREE_PORT = 0

export async function listenOn(server: Server, port: number): Promise<void> {
  await once(server.listen(port, ADDRESS), 'listening').catch((cause) => {
    const why = cause.code === 'EADDRINUSE' ? 'it is in use, perhaps by another `baton ui`' : messageOf(cause)
    throw new BatonError('unavailable', `Port ${port} cannot be opened: ${why}. Choose another with --port.`, { cause })
  })
}

/** Listens on this home's port. A port that is taken is given up for good, since any program may have served on it. */
export async function listenOnOwnPort(server: Server, home: string): Promise<void> {
  const last = fs.existsSync(portFile(home)) ? Number(fs.readFileSync(portFile(home), 'utf8')) : ANY_FREE_PORT
  await listenOn(server, last).catch(() => listenOn(server, ANY_FREE_PORT))
}

export function rememberPort(home: string, { port }: AddressInfo): void {
  fs.writeFileSync(portFile(home), `${port}`, { mode: 0o600 })
}

const portFile = (home: string) => path.join(home, 'dashboard-port')
