// Git packs, by the hash of their bytes. Runs that start from the same files share one, and the last to let go removes it.
import { createHash } from 'node:crypto'
import type { Database } from './postgres-database.ts'

const PART_BYTES = 4 * 1024 * 1024

const HELD_BY_ONE_MORE = 'holders = array_append(array_remove(packs.holders, $2), $2), held_at = now()'

const idOf = (bytes: Buffer) => createHash('sha256').update(bytes).digest('base64url')

/** Gives the pack's id. A holder is a run's id, or `schedule:NAME`. */
export async function putPack(db: Database, holder: string, bytes: Buffer): Promise<string> {
  const id = idOf(bytes)
  // A large pack that the database already has, in whole or in part, is not sent again.
  const stored = bytes.length > PART_BYTES ? await holdPack(db, holder, id) : []
  const insert = `INSERT INTO baton.packs VALUES ($1, $3, ARRAY[$2], now(), $4) ON CONFLICT (id, part) DO UPDATE SET ${HELD_BY_ONE_MORE}`
  for (let part = 0; part * PART_BYTES < bytes.length; part++)
    if (!stored.includes(part))
      await db.query(insert, [id, holder, part, bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES)])
  return id
}

/** Adds a holder to a pack, and gives the numbers of the parts that exist. */
export async function holdPack(db: Database, holder: string, id: string): Promise<number[]> {
  const update = `UPDATE baton.packs SET ${HELD_BY_ONE_MORE} WHERE id = $1 RETURNING part`
  return (await db.query<{ part: number }>(update, [id, holder])).map(({ part }) => part)
}

export async function isHeld(db: Database, holder: string, id: string): Promise<boolean> {
  return (await db.query('SELECT FROM baton.packs WHERE id = $1 AND $2 = ANY(holders)', [id, holder])).length > 0
}

/** Nothing if the pack is gone, or its bytes no longer match its id. */
export async function getPack(db: Database, id: string): Promise<Buffer | undefined> {
  const parts: Buffer[] = []
  do {
    const [row] = await db.query<{ data: Buffer }>('SELECT data FROM baton.packs WHERE id = $1 AND part = $2', [
      id,
      parts.length,
    ])
    parts.push(row?.data ?? Buffer.alloc(0))
  } while (parts.at(-1)?.length === PART_BYTES)
  const bytes = Buffer.concat(parts)
  return idOf(bytes) === id ? bytes : undefined
}

/** Lets go of these packs, or of all that the holder has. */
export async function releasePacks(db: Database, holder: string, ids?: string[]): Promise<void> {
  const [only, more] = ids ? ['AND id = ANY($2)', [ids]] : ['', []]
  const update = `UPDATE baton.packs SET holders = array_remove(holders, $1) WHERE $1 = ANY(holders) ${only} RETURNING id`
  const released = (await db.query<{ id: string }>(update, [holder, ...more])).map(({ id }) => id)
  await db.query("DELETE FROM baton.packs WHERE id = ANY($1) AND holders = '{}'", [released])
}

/** Removes what was sent a day ago or more for a run that was then never stored. */
export async function removeStrayPacks(db: Database): Promise<void> {
  await db.query(`DELETE FROM baton.packs WHERE held_at < now() - interval '1 day' AND NOT EXISTS (
    SELECT FROM unnest(holders) AS holder WHERE holder LIKE 'schedule:%' OR holder IN (SELECT id FROM baton.runs))`)
}
