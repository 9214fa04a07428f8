import { setTimeout as sleep } from 'node:timers/promises'
import pg from 'pg'
import { BatonError, messageOf } from '../kernel/errors.ts'

/** Each statement holds one only for its round trip, and a run makes one commit at a time. */
const CONNECTIONS = 3
const CONNECT_MS = 10_000
/** A connection that has said nothing for this long is taken for cut. */
const SILENCE_MS = 60_000
/** How long a database that did answer may stay away, as in a restart or a failover, before statements fail. */
const OUTAGE_MS = 10 * 60_000
export const RETRY_MS = 200

/** A lost connection, a server that is starting, stopping, full or still a standby, or a deadlock. */
const PASSING = /^(08|57P0[1235]|53300|25006|40)/

const REMEDIES: [RegExp, string][] = [
  [/^28/, 'Check the user and the password in BATON_DATABASE_URL.'],
  [/^3D000/, 'Create the database, or correct its name in BATON_DATABASE_URL.'],
  [/^42501/, 'The user needs the right to create schemas in the database, and to use those that Baton made.'],
  [/^53100/, 'Its disk is full. Free some space and try again; all that was committed is kept.'],
]

export const codeOf = (error: unknown): string | undefined =>
  error instanceof pg.DatabaseError ? error.code : undefined

/** Connections to one database. No error of theirs holds the URL, which holds the password. */
export class Database {
  readonly config: pg.ClientConfig
  /** `host:port/name` */
  readonly address: string
  readonly pool: pg.Pool
  readonly #outageMs: number
  /** The name of each prepared statement, by its text. */
  readonly #names = new Map<string, string>()
  /** When the outage began. All statements share it, so one that queued behind another does not wait as long again. */
  #awaySince?: number

  constructor(url: string, outageMs = OUTAGE_MS) {
    this.config = {
      connectionString: url,
      fallback_application_name: 'baton',
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: SILENCE_MS,
      keepAlive: true,
    }
    this.address = addressOf(url)
    this.#outageMs = outageMs
    this.pool = new pg.Pool({ ...this.config, max: CONNECTIONS, allowExitOnIdle: true })
    // The pool drops an idle connection that breaks, and the next statement makes another.
    this.pool.on('error', () => {})
  }

  /** One statement, which must be safe to repeat: it may have landed although its answer was lost. */
  async query<Row extends pg.QueryResultRow>(text: string, values: unknown[] = []): Promise<Row[]> {
    const name = this.#names.get(text) ?? `baton${this.#names.size}`
    this.#names.set(text, name)
    return (await this.patiently(() => this.pool.query<Row>({ name, text, values }))).rows
  }

  /** Like `repeat`, with a failure that a person can act on. */
  patiently<T>(work: () => Promise<T>): Promise<T> {
    return this.repeat(work).catch((error) => Promise.reject(this.explain(error)))
  }

  /** Repeats work for as long as the database seems to be only away. */
  async repeat<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        const result = await work()
        this.#awaySince = undefined
        return result
      } catch (error) {
        if (!PASSING.test(codeOf(error) ?? '08') || this.pool.ending) throw error
        this.#awaySince ??= performance.now()
        if (performance.now() - this.#awaySince >= this.#outageMs) throw error
        await sleep(RETRY_MS)
      }
    }
  }

  explain(error: unknown): BatonError {
    if (error instanceof BatonError) return error
    const code = codeOf(error) ?? '08'
    const away = PASSING.test(code) ? 'Check that it is running, and that BATON_DATABASE_URL is right.' : ''
    const remedy = REMEDIES.find(([codes]) => codes.test(code))?.[1] ?? away
    // A name with several addresses fails once for each.
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error)
    return new BatonError('store', `Cannot use PostgreSQL at ${this.address} (${cause}). ${remedy}`.trim())
  }

  async close(): Promise<void> {
    if (!this.pool.ending) await this.pool.end()
  }
}

function addressOf(url: string): string {
  const refusal = new BatonError(
    'invalid',
    'BATON_DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/DATABASE, with any /, ?, # or % in the password percent-encoded.',
  )
  const rest = /^postgres(?:ql)?:\/\/(.*)$/i.exec(url)?.[1]
  // A raw /, ? or # in a password would turn part of the password into the host or the database, which errors show.
  if (rest === undefined || /[/?#].*@/.test(rest.replace(/[?&][a-z_]+=[^&/]*/g, ''))) throw refusal
  try {
    const { host, port, database } = new pg.Client(url)
    // An option such as `password=` would be shown too, if it followed the database's name with no `?`.
    if (database?.includes('=')) throw refusal
    return `${host}:${port}/${database}`
  } catch (error) {
    const isFile = error instanceof Error && 'path' in error
    throw isFile
      ? new BatonError('invalid', `BATON_DATABASE_URL names a file that cannot be read: ${error.path}`)
      : refusal
  }
}
