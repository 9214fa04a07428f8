// A token is good for only one start of the server, because while the server is down another program may take its port
// and read what the browser has stored there. An open page also holds the key, in memory alone. After a restart on the
// same port it works out the new token from the key and the challenge in a refusal: see `recover` in page/server.ts.
import { createHmac, randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { BatonError, messageOf } from '../kernel/errors.ts'

export interface Access {
  key: string
  challenge: string
  token: string
}

const random = () => randomBytes(24).toString('base64url')

/** The token depends on `host`, so an answer that was drawn from a page on one port opens no server on another. */
export function accessFor(host: string, home: string, renew = false): Access {
  const [key, challenge] = [keyIn(home, renew), random()]
  return { key, challenge, token: createHmac('sha256', key).update(`${host} ${challenge}`).digest('hex') }
}

/** The key is kept beside the store. Whoever can read it there has the store too, and the sandbox hides both. */
function keyIn(home: string, renew: boolean): string {
  const file = path.join(home, 'dashboard-key')
  try {
    const kept = !renew && fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim() : ''
    if (/^[\w-]{32,}$/.test(kept)) return kept
    const key = random()
    fs.mkdirSync(home, { recursive: true, mode: 0o700 })
    fs.rmSync(file, { force: true })
    fs.writeFileSync(file, key, { mode: 0o600 })
    return key
  } catch (cause) {
    const remedy = 'Set BATON_HOME to a folder that you can write.'
    throw new BatonError('unavailable', `The dashboard cannot keep its key: ${messageOf(cause)}. ${remedy}`, { cause })
  }
}
