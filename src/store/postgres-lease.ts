// Writing a run. Each write is one statement, and so one round trip and one transaction.
import { randomUUID } from 'node:crypto'
import { BatonError } from '../kernel/errors.ts'
import type { RunRecord } from '../kernel/run-state.ts'
import type { Departure } from '../kernel/settings.ts'
import type { Batch, Lease } from '../kernel/store.ts'
import { crowdColumns } from './crowds.ts'
import type { Database } from './postgres-database.ts'
import { OWNED, type OwnerLocks } from './postgres-owners.ts'
import { encode, encodeEvent, encodeRun, refusals } from './rows.ts'

/** A worker, and when the queue gave it the run. The queue gives a run out again only when it has given up on the last. */
export interface Assignment {
  worker: string
  givenAt: Date
}

/** What a worker is to start from. Nothing if the run has stopped, or if a person has resumed it on their own machine. */
export const dueFrom = ({ settings, state }: RunRecord): Departure | undefined =>
  state === 'closed' ? undefined : settings.cluster

/** A commit that took longer than this may have been answered while the process was frozen, and replaced since. */
const FRESH_MS = 2000

/** The end of a statement that begins with `WITH run AS`. It adds the batch to that row's run, and with no row does nothing. */
const APPEND = `
  events AS (INSERT INTO baton.events SELECT key, each.* FROM run, unnest($2::int[], $3::text[], string_to_array($4, E'\\n')) AS each),
  tasks AS (
    INSERT INTO baton.tasks (run, n, parent, likeness, tokens, started, ended, record)
    SELECT key, each.* FROM run, ROWS FROM (
      json_to_recordset($5) AS (n int, parent int, likeness text, tokens float8, started float8, ended float8),
      unnest(string_to_array($6, E'\\n'))) AS each
    ON CONFLICT (run, n) DO UPDATE SET (parent, likeness, tokens, started, ended, record) =
      (excluded.parent, excluded.likeness, excluded.tokens, excluded.started, excluded.ended, excluded.record)),
  mail AS (DELETE FROM baton.mail WHERE mail.run = (SELECT key FROM run) AND id = ANY($7::bigint[]))
  SELECT key FROM run`

const CREATE = `WITH run AS (
  INSERT INTO baton.runs (record, due, id, origin) VALUES ($1, $8, $9, $10) ON CONFLICT DO NOTHING RETURNING key), ${APPEND}`

/** Commits are numbered, so one that is sent twice is stored once. */
const COMMIT = `WITH run AS (
  UPDATE baton.runs SET record = $1, due = $8, commits = commits + 1
  WHERE key = $9 AND epoch = $10 AND commits = $11 RETURNING key), ${APPEND}`

/**
 * A claim succeeds if it is forced, repeats one whose answer was lost, finds no living owner, or is a worker's over another
 * worker's. Of two that both saw no owner, the second finds the epoch changed. An outdated assignment always fails.
 */
const CLAIM = `
  WITH seen AS (SELECT key, epoch, ${OWNED} AS owned FROM baton.runs WHERE id = $1)
  UPDATE baton.runs SET epoch = runs.epoch + 1, commits = 0, owner = $2, locked_at = now(), worker = $4, given_at = coalesce($5, given_at)
  FROM seen WHERE runs.key = seen.key AND ($5::timestamptz < given_at) IS NOT TRUE
    AND ($3 OR owner = $2 OR NOT owned AND runs.epoch = seen.epoch OR $4::text IS NOT NULL AND worker IS NOT NULL)
  RETURNING runs.key, runs.epoch`

/** Rows are sent as lines of one text. JSON holds no line break, and this spares the quoting that an array would need. */
const lines = (rows: string[]) => rows.join('\n')

const valuesOf = ({ run, events, tasks, handled }: Batch) => [
  encodeRun(run),
  events.map(({ seq }) => seq),
  events.map(({ task }) => task),
  lines(events.map(encodeEvent)),
  JSON.stringify(tasks.map(crowdColumns)),
  lines(tasks.map(encode)),
  handled,
  dueFrom(run) !== undefined,
]

export async function create(db: Database, id: string, batch: Batch): Promise<void> {
  // If the statement is repeated after a lost answer, this tells our own row from another process's.
  const origin = randomUUID()
  if ((await db.query(CREATE, [...valuesOf(batch), id, origin])).length) return
  const landed = await db.query('SELECT FROM baton.runs WHERE id = $1 AND origin = $2', [id, origin])
  if (!landed.length) throw refusals.exists(id)
}

/** With an assignment it takes over from a worker with an earlier one, and never from a person's process. */
export async function claim(
  db: Database,
  locks: OwnerLocks,
  id: string,
  { takeOver = false, worker, givenAt }: { takeOver?: boolean } & Partial<Assignment>,
): Promise<Lease> {
  const owner = await locks.hold()
  try {
    const [row] = await db.query<{ key: string; epoch: number }>(CLAIM, [id, owner, takeOver, worker, givenAt])
    if (row) return leaseOf(db, id, row, () => locks.drop(owner))
    const exists = (await db.query('SELECT FROM baton.runs WHERE id = $1', [id])).length
    throw exists ? refusals.owned(id) : refusals.missing(id)
  } catch (error) {
    await locks.drop(owner)
    throw error
  }
}

function leaseOf(
  db: Database,
  id: string,
  { key, epoch }: { key: string; epoch: number },
  unlock: () => Promise<void>,
): Lease {
  let commits = 0

  /** Rejects unless this is still the owner, and the database has every commit that it made. */
  async function confirm(): Promise<void> {
    const mine = 'SELECT commits FROM baton.runs WHERE key = $1 AND epoch = $2'
    const [row] = await db.query<{ commits: number }>(mine, [key, epoch])
    if (!row) throw refusals.fenced(id)
    if (row.commits !== commits)
      throw new BatonError('store', `The database at ${db.address} has lost commits of ${id} that it had confirmed.`)
  }

  return {
    async commit(batch) {
      let askedAt = performance.now()
      const isStale = () => performance.now() - askedAt > FRESH_MS
      const rows = await db.query(COMMIT, [...valuesOf(batch), key, epoch, commits])
      commits++
      if (rows.length && !isStale()) return
      // With no row, either the owner was replaced or an earlier try had landed.
      do {
        askedAt = performance.now()
        await confirm()
      } while (isStale())
    },
    release: () =>
      db
        .query('UPDATE baton.runs SET owner = NULL, worker = NULL WHERE key = $1 AND epoch = $2', [key, epoch])
        .then(unlock, unlock),
  }
}
