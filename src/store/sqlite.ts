import { existsSync, readdirSync } from 'node:fs'
import path from 'node:path'
import type Database from 'better-sqlite3'
import type { Batch, Lease, Store, StoredRun } from '../kernel/store.ts'
import { type CrowdRow, crowdColumns, crowdQuery, decodeCrowds } from './crowds.ts'
import {
  decodeEvent,
  decodeRun,
  decodeTasks,
  encode,
  encodeEvent,
  encodeRun,
  ordinalOf,
  refusals,
  startOf,
} from './rows.ts'
import { explain, openDatabase } from './sqlite-file.ts'
import { OwnerLocks } from './sqlite-owners.ts'

interface RunRow {
  key: number
  id: string
  epoch: number
  owner: string | null
  record: string
}

/** The store for one machine: one SQLite file in Baton's home. */
export async function openSqliteStore(home: string): Promise<Store> {
  const file = path.join(home, 'baton.db')
  const db = await openDatabase(file)
  const owners = path.join(home, 'owners')
  const locks = new OwnerLocks(owners)

  const statements = new Map<string, Database.Statement>()
  function sql<Row = unknown>(text: string) {
    const statement = statements.get(text) ?? db.prepare(text)
    statements.set(text, statement)
    return statement as Database.Statement<unknown[], Row>
  }
  /** Immediate, because a transaction that began by reading cannot wait for the write lock. */
  const atomically = db.transaction((work: () => unknown) => work()).immediate as <T>(work: () => T) => T
  async function guarded<T>(work: () => T): Promise<T> {
    try {
      return work()
    } catch (error) {
      throw explain(error, file)
    }
  }

  const KEY = '(SELECT key FROM runs WHERE id = ?)'
  const rowOf = (id: string) => sql<RunRow>('SELECT * FROM runs WHERE id = ?').get(id)
  const look = ({ id, record, owner }: RunRow): StoredRun => ({
    id,
    record: decodeRun(record),
    owned: locks.isHeld(owner),
  })
  function stored(row: RunRow): StoredRun {
    const first = look(row)
    // Read again, or a run whose owner closed it and left between the two looks would seem to have lost it.
    return first.owned || first.record?.state === 'closed' ? first : look(rowOf(row.id) ?? row)
  }

  function everyRun(): StoredRun[] {
    const rows = sql<RunRow>('SELECT * FROM runs ORDER BY key DESC').all()
    // Nearly every owner has left, and one listing tells which. It comes second: a lock is made before a row names it.
    const present = new Set<string | null>(existsSync(owners) ? readdirSync(owners) : [])
    return rows.map((row) => stored(present.has(row.owner) ? row : { ...row, owner: null }))
  }

  function append(key: number | bigint, { events, tasks, handled }: Batch): void {
    const addEvent = sql('INSERT INTO events VALUES (?, ?, ?, ?)')
    const putTask = sql('REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?)')
    for (const event of events) addEvent.run(key, event.seq, event.task, encodeEvent(event))
    for (const task of tasks) {
      const { n, parent, likeness, tokens, started, ended } = crowdColumns(task)
      putTask.run(key, n, encode(task), parent, likeness, tokens, started, ended)
    }
    for (const id of handled) sql('DELETE FROM mail WHERE id = ?').run(id)
  }

  function claim(id: string, takeOver: boolean): Lease {
    const owner = crypto.randomUUID()
    const unlock = locks.hold(owner)
    let row: RunRow
    try {
      row = atomically(() => {
        const found = rowOf(id)
        if (!found) throw refusals.missing(id)
        if (!takeOver && locks.isHeld(found.owner)) throw refusals.owned(id)
        sql('UPDATE runs SET epoch = epoch + 1, owner = ? WHERE key = ?').run(owner, found.key)
        return found
      })
    } catch (error) {
      unlock()
      throw error
    }
    locks.forget(row.owner)
    const write = (batch: Batch) => {
      const update = sql('UPDATE runs SET record = ? WHERE key = ? AND epoch = ?')
      if (!update.run(encodeRun(batch.run), row.key, row.epoch + 1).changes) throw refusals.fenced(id)
      append(row.key, batch)
    }
    return { commit: (batch) => guarded(() => atomically(() => write(batch))), release: () => guarded(unlock) }
  }

  function create(id: string, batch: Batch): void {
    if (rowOf(id)) throw refusals.exists(id)
    const added = sql('INSERT INTO runs (id, epoch, record) VALUES (?, 0, ?)').run(id, encodeRun(batch.run))
    append(added.lastInsertRowid, batch)
  }

  return {
    create: (id, batch) => guarded(() => atomically(() => create(id, batch))),
    claim: (id, { takeOver = false } = {}) => guarded(() => claim(id, takeOver)),
    run: (id) =>
      guarded(() => {
        const row = rowOf(id)
        return row && stored(row)
      }),
    runs: () => guarded(everyRun),
    tidy: () => guarded(() => locks.forgetDead(new Set(sql<string | null>('SELECT owner FROM runs').pluck().all()))),
    tasks: (id, ids) =>
      guarded(() => {
        const only = ids ? 'AND n IN (SELECT value FROM json_each(?))' : ''
        const query = sql<string>(`SELECT record FROM tasks WHERE run = ${KEY} ${only} ORDER BY n`).pluck()
        return decodeTasks(ids ? query.all(id, JSON.stringify(ids.map(ordinalOf))) : query.all(id), ids)
      }),
    crowds: (id) =>
      guarded(() => decodeCrowds(sql<CrowdRow>(crowdQuery('tasks', '@key')).all({ key: rowOf(id)?.key ?? null }))),
    events: (id, { task, type, after = 0, limit = -1 } = {}) =>
      guarded(() => {
        const [index, ofTask] = task === undefined ? ['', ''] : ['INDEXED BY events_by_task', 'AND task = @task']
        const ofType = type === undefined ? '' : 'AND substr(data, 1, length(@start)) = @start'
        const query = `SELECT seq, data FROM events ${index} WHERE run = ${KEY} ${ofTask} ${ofType} AND seq > ? ORDER BY seq LIMIT ?`
        const rows = sql<{ seq: number; data: string }>(query).all(id, after, limit, { task, start: startOf(type) })
        return rows.map(({ seq, data }) => decodeEvent(id, seq, data))
      }),
    post: (id, command) =>
      guarded(() => {
        const row = rowOf(id)
        if (!row) throw refusals.missing(id)
        const added = sql('INSERT INTO mail (run, command) VALUES (?, ?)').run(row.key, JSON.stringify(command))
        return Number(added.lastInsertRowid)
      }),
    mail: (id) =>
      guarded(() =>
        sql<{ id: number; command: string }>(`SELECT id, command FROM mail WHERE run = ${KEY} ORDER BY id`)
          .all(id)
          .map((row) => ({ id: row.id, command: JSON.parse(row.command) })),
      ),
    close: () => guarded(() => void db.close()),
  }
}
