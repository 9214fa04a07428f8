import type { Lease, Store, StoredRun } from '../kernel/store.ts'
import { type CrowdRow, crowdQuery, decodeCrowds } from './crowds.ts'
import { Database } from './postgres-database.ts'
import { type Assignment, claim, create } from './postgres-lease.ts'
import { OWNED, OwnerLocks } from './postgres-owners.ts'
import { prepareSchema } from './postgres-schema.ts'
import { decodeEvent, decodeRun, decodeTasks, ordinalOf, refusals, startOf } from './rows.ts'

export interface PostgresStore extends Store {
  readonly db: Database
  /** Rejects as `owned` if a person's process has the run, or a worker with a later assignment has had it. */
  claimAs(run: string, assignment: Assignment): Promise<Lease>
  /** The runs that a worker took and has neither stopped nor let go of, whether or not it is alive. */
  assignments(): Promise<({ run: string } & Assignment)[]>
}

interface RunRow {
  id: string
  record: string
  owner: number | null
  owned: boolean
}

const KEY = '(SELECT key FROM baton.runs WHERE id = $1)'
const RUNS = `SELECT id, record, owner, ${OWNED} AS owned FROM baton.runs`

/** The store for many machines: the schema `baton` in a PostgreSQL database. */
export async function openPostgresStore(url: string, outageMs?: number): Promise<PostgresStore> {
  const db = new Database(url, outageMs)
  await prepareSchema(db).catch((error) => db.close().then(() => Promise.reject(error)))
  const locks = new OwnerLocks(db)
  const rowOf = async (id: string) => (await db.query<RunRow>(`${RUNS} WHERE id = $1`, [id]))[0]

  async function stored(first: RunRow): Promise<StoredRun> {
    // Locks are read later than rows, so a run whose owner closed it and left in between would seem to have lost it.
    const { id, record, owned } = (first.owner !== null && !first.owned && (await rowOf(first.id))) || first
    return { id, record: decodeRun(record), owned }
  }

  return {
    db,
    create: (id, batch) => create(db, id, batch),
    claim: (id, options = {}) => claim(db, locks, id, options),
    claimAs: (id, assignment) => claim(db, locks, id, assignment),
    assignments: () =>
      db.query(
        'SELECT id AS run, worker, given_at AS "givenAt" FROM baton.runs WHERE due AND worker IS NOT NULL ORDER BY key',
      ),

    async run(id) {
      const row = await rowOf(id)
      return row && stored(row)
    },
    runs: async () => Promise.all((await db.query<RunRow>(`${RUNS} ORDER BY key DESC`)).map(stored)),

    async tasks(id, ids) {
      const [only, more] = ids ? ['AND n = ANY($2)', [ids.map(ordinalOf)]] : ['', []]
      const query = `SELECT record FROM baton.tasks WHERE run = ${KEY} ${only} ORDER BY n`
      const records = (await db.query<{ record: string }>(query, [id, ...more])).map(({ record }) => record)
      return decodeTasks(records, ids)
    },

    crowds: async (id) => decodeCrowds(await db.query<CrowdRow>(crowdQuery('baton.tasks', KEY), [id])),

    async events(id, { task, type, after = 0, limit } = {}) {
      const [only, more] = task === undefined ? ['', []] : ['AND task = $5', [task]]
      const query = `SELECT seq, data FROM baton.events WHERE run = ${KEY} ${only} AND seq > $2
        AND ($4 = '' OR starts_with(data, $4)) ORDER BY seq LIMIT $3`
      const rows = await db.query<{ seq: number; data: string }>(query, [id, after, limit, startOf(type), ...more])
      return rows.map(({ seq, data }) => decodeEvent(id, seq, data))
    },

    async post(id, command) {
      // The id comes first, so that a command which is sent twice is stored once.
      const numbering = "SELECT key, nextval('baton.mail_ids') AS mail FROM baton.runs WHERE id = $1"
      const [row] = await db.query<{ key: string; mail: string }>(numbering, [id])
      if (!row) throw refusals.missing(id)
      const values = [row.key, row.mail, JSON.stringify(command)]
      await db.query('INSERT INTO baton.mail VALUES ($1, $2, $3) ON CONFLICT DO NOTHING', values)
      return Number(row.mail)
    },

    async mail(id) {
      const query = `SELECT id, command FROM baton.mail WHERE run = ${KEY} ORDER BY id`
      const rows = await db.query<{ id: string; command: string }>(query, [id])
      return rows.map((row) => ({ id: Number(row.id), command: JSON.parse(row.command) }))
    },

    async close() {
      await Promise.all([locks.close(), db.close()])
    },
  }
}
