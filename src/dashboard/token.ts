import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { BatonError, messageOf } from '../kernel/errors.ts'

/**
 * The token outlives the server, so that an open page recovers from a restart. It is kept beside the store, whose
 * reader could do all that it allows, and where no sandboxed command can look.
 */
export function tokenIn(home: string, renew = false): string {
  const file = path.join(home, 'dashboard-token')
  try {
    const kept = !renew && fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim() : ''
    if (/^[\w-]{32,}$/.test(kept)) return kept
    const token = randomBytes(24).toString('base64url')
    fs.mkdirSync(home, { recursive: true, mode: 0o700 })
    fs.rmSync(file, { force: true })
    fs.writeFileSync(file, token, { mode: 0o600 })
    return token
  } catch (cause) {
    const remedy = 'Set BATON_HOME to a folder that you can write.'
    throw new BatonError('unavailable', `The dashboard cannot keep its token: ${messageOf(cause)}. ${remedy}`, {
      cause,
    })
  }
}
