import type pg from 'pg'
import { BatonError } from '../kernel/errors.ts'
import { codeOf, type Database } from './postgres-database.ts'
import { refusals } from './rows.ts'

/**
 * The store's format is the number of these that it has had. A released one is never edited. JSON is kept as text,
 * because `jsonb` refuses NUL and half a surrogate pair.
 */
export const MIGRATIONS = [
  `CREATE TABLE baton.runs (
     key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id text NOT NULL UNIQUE, origin uuid NOT NULL,
     epoch int NOT NULL DEFAULT 0, commits int NOT NULL DEFAULT 0, owner int, locked_at timestamptz,
     worker text, given_at timestamptz, due boolean NOT NULL, record text NOT NULL
   ) WITH (fillfactor = 50);
   CREATE INDEX runs_due ON baton.runs (key) WHERE due;
   CREATE TABLE baton.events (run bigint, seq int, task text NOT NULL, data text NOT NULL, PRIMARY KEY (run, seq));
   CREATE INDEX events_by_task ON baton.events (run, task, seq);
   CREATE TABLE baton.tasks (run bigint, n int, record text NOT NULL, PRIMARY KEY (run, n));
   CREATE TABLE baton.mail (run bigint, id bigint, command text NOT NULL, PRIMARY KEY (run, id));
   CREATE SEQUENCE baton.mail_ids;
   CREATE TABLE baton.packs (
     id text, part int, holders text[] NOT NULL, held_at timestamptz NOT NULL, data bytea NOT NULL, PRIMARY KEY (id, part)
   );
   ALTER TABLE baton.packs ALTER data SET STORAGE EXTERNAL;`,
  'ALTER TABLE baton.tasks ADD parent int, ADD likeness text, ADD tokens float8, ADD started float8, ADD ended float8;',
]

/** The first halves of Baton's advisory locks. They spell `Batn` and `Bato`. */
const MIGRATION_LOCK = 0x4261746e
export const OWNER_LOCKS = 0x4261746f

const UNDEFINED_TABLE = '42P01'

/** Creates or migrates the store. It does not wait for a database that has never answered. */
export async function prepareSchema(db: Database, migrations = MIGRATIONS): Promise<void> {
  async function formatIn(client: pg.PoolClient): Promise<number> {
    const { rows } = await client.query<{ version: number }>('SELECT version FROM baton.format')
    const format = rows[0]?.version ?? 0
    if (format > migrations.length) throw refusals.newer(`The store at ${db.address}`, format, migrations.length)
    return format
  }

  async function migrate(client: pg.PoolClient): Promise<void> {
    const { rows } = await client.query<{ server_encoding: string }>('SHOW server_encoding')
    if (!/UTF8|SQL_ASCII/.test(`${rows[0]?.server_encoding}`))
      throw new BatonError(
        'store',
        `The database at ${db.address} cannot hold all text. Create one with ENCODING 'UTF8'.`,
      )
    // Whoever gets the lock second finds the work done.
    await client.query(`BEGIN; SELECT pg_advisory_xact_lock(${MIGRATION_LOCK}, 0)`)
    await client.query(
      'CREATE SCHEMA IF NOT EXISTS baton; CREATE TABLE IF NOT EXISTS baton.format (version int NOT NULL)',
    )
    for (const step of migrations.slice(await formatIn(client))) await client.query(step)
    await client.query(`DELETE FROM baton.format; INSERT INTO baton.format VALUES (${migrations.length}); COMMIT`)
  }

  let client: pg.PoolClient | undefined
  try {
    client = (await db.pool.connect()).on('error', () => {})
    const format = await formatIn(client).catch((error) =>
      codeOf(error) === UNDEFINED_TABLE ? 0 : Promise.reject(error),
    )
    if (format < migrations.length) await migrate(client)
    client.release()
  } catch (error) {
    // Dropping the connection rolls back.
    client?.release(true)
    throw db.explain(error)
  }
}
