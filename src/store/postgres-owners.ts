import { randomInt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import pg from 'pg'
import { type Database, RETRY_MS } from './postgres-database.ts'
import { OWNER_LOCKS } from './postgres-schema.ts'

/**
 * Whether a row of `runs` has a living owner. A restart of the server drops every lock, so those that were taken before
 * it are believed for as long as their owners need to come back.
 */
export const OWNED = `(owner IS NOT NULL AND (
  owner IN (SELECT objid::int FROM pg_locks WHERE locktype = 'advisory' AND classid = ${OWNER_LOCKS} AND objsubid = 2)
  OR locked_at < pg_postmaster_start_time() AND now() < pg_postmaster_start_time() + interval '10 seconds'))`

/** Has the server notice within half a minute that a machine has vanished, and leave an idle owner alone. */
const SESSION = `SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
  ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'), ('idle_session_timeout', '0')
) AS settings (name, wanted) USING (name)`

/** The lock is shared, so that after a reconnection it need not wait for the server to drop this process's old session. */
const LOCK = `SELECT pg_advisory_lock_shared(${OWNER_LOCKS}, owner) FROM unnest($1::int[]) AS owner`
const UNLOCK = `SELECT pg_advisory_unlock_shared(${OWNER_LOCKS}, $1)`

/** `pg` has these methods, and its types lack them. */
type Session = pg.Client & { ref(): void; unref(): void }

/**
 * Tells living owners from dead ones. An owner holds an advisory lock with a number of its own, and the server drops it
 * when the process's connection closes. Safety does not rest on this: the epoch keeps a replaced owner from writing.
 */
export class OwnerLocks {
  readonly #db: Database
  readonly #held = new Set<number>()
  #session?: Session
  #queue: Promise<unknown> = Promise.resolve()

  constructor(db: Database) {
    this.#db = db
  }

  /** Gives the new owner's number. */
  async hold(): Promise<number> {
    const owner = randomInt(2 ** 31)
    await this.#db.patiently(() =>
      this.#inTurn(async () => {
        await (await this.#connect()).query(LOCK, [[owner]])
        this.#held.add(owner)
      }),
    )
    return owner
  }

  async drop(owner: number): Promise<void> {
    if (!this.#held.delete(owner)) return
    // A session that has broken holds nothing.
    await this.#inTurn(async () => this.#session?.query(UNLOCK, [owner])).catch(() => {})
  }

  async close(): Promise<void> {
    this.#held.clear()
    await this.#inTurn(async () => this.#session?.end())
  }

  /** The session does one thing at a time, and keeps the process alive only meanwhile. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(() => {
      this.#session?.ref()
      return work()
    })
    const rest = () => this.#session?.unref()
    this.#queue = done.then(rest, () => this.#lose(this.#session))
    return done
  }

  async #connect(): Promise<Session> {
    if (this.#session) return this.#session
    const session = new pg.Client(this.#db.config) as Session
    this.#session = session.on('error', () => this.#lose(session))
    await session.connect()
    await session.query(SESSION)
    if (!this.#held.size) return session
    await session.query(LOCK, [[...this.#held]])
    await session.query('UPDATE baton.runs SET locked_at = now() WHERE owner = ANY($1)', [[...this.#held]])
    return session
  }

  /** Takes the locks again as soon as the server is back. A try that fails calls this again, through `#inTurn`. */
  #lose(session: Session | undefined): void {
    if (!session || session !== this.#session) return
    this.#session = undefined
    void session.end()
    const regain = async () => this.#held.size && this.#connect()
    sleep(RETRY_MS, undefined, { ref: false })
      .then(() => this.#inTurn(regain))
      .catch(() => {})
  }
}
