import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import Database from 'better-sqlite3'
import { BatonError, messageOf } from '../kernel/errors.ts'
import { packageFile } from '../kernel/package.ts'
import { refusals } from './rows.ts'

/** The store's format is the number of these that it has had. A released one is never edited. */
export const MIGRATIONS = [
  `CREATE TABLE runs (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, epoch INTEGER NOT NULL, owner TEXT, record TEXT NOT NULL);
   CREATE TABLE events (run INTEGER NOT NULL, seq INTEGER NOT NULL, task TEXT NOT NULL, data TEXT NOT NULL, UNIQUE (run, seq));
   CREATE INDEX events_by_task ON events (run, task, seq);
   CREATE TABLE tasks (run INTEGER NOT NULL, n INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (run, n)) WITHOUT ROWID;
   CREATE TABLE mail (id INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER NOT NULL, command TEXT NOT NULL);`,
  `ALTER TABLE tasks ADD parent INTEGER;
   ALTER TABLE tasks ADD likeness TEXT;
   ALTER TABLE tasks ADD tokens INTEGER;
   ALTER TABLE tasks ADD started INTEGER;
   ALTER TABLE tasks ADD ended INTEGER;`,
]

const BUSY_TIMEOUT_MS = 30_000
const WAL_ATTEMPTS = 100

export const codeOf = (error: unknown): string => String((error as { code?: unknown } | undefined)?.code)

/** Opens the store's file, creating or migrating it as needed. */
export async function openDatabase(file: string, migrations = MIGRATIONS): Promise<Database.Database> {
  let db: Database.Database | undefined
  try {
    // SQLite gives its side files the mode of the main one. An existing one is left shut: closing a second
    // descriptor would drop the locks that this process holds on it.
    if (!existsSync(file)) {
      mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 })
      closeSync(openSync(file, 'a', 0o600))
    }
    db = new Database(file, { timeout: BUSY_TIMEOUT_MS })
    db.pragma('synchronous = FULL')
    // On macOS a plain sync leaves the data in the drive's cache.
    db.pragma('fullfsync = ON')
    if (formatOf(db, file, migrations) < migrations.length) await migrate(db, file, migrations)
    return db
  } catch (error) {
    db?.close()
    throw explain(error, file)
  }
}

function formatOf(db: Database.Database, file: string, migrations: string[]): number {
  const format = db.pragma('user_version', { simple: true }) as number
  if (format > migrations.length) throw refusals.newer(file, format, migrations.length)
  return format
}

async function migrate(db: Database.Database, file: string, migrations: string[]): Promise<void> {
  // This switch can fail as busy without waiting, when several processes meet a new store.
  for (let attempt = 1; ; attempt++) {
    try {
      db.pragma('journal_mode = WAL')
      break
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_BUSY' || attempt === WAL_ATTEMPTS) throw error
      await sleep(attempt)
    }
  }
  db.transaction(() => {
    for (const step of migrations.slice(formatOf(db, file, migrations))) db.exec(step)
    db.pragma(`user_version = ${migrations.length}`)
  }).immediate()
}

const REMEDIES: [RegExp, string][] = [
  [/FULL|ENOSPC|EDQUOT|IOERR/, 'The disk may be full. Free some space and try again; all that was committed is kept.'],
  [/CORRUPT|NOTADB/, 'It is damaged. Restore it from a backup, or move it aside to start with an empty one.'],
  [/BUSY|LOCKED/, 'Another program is keeping it locked. Close that program and try again.'],
]

export function explain(error: unknown, file: string): BatonError {
  if (error instanceof BatonError) return error
  // Its native part is missing, or was built for another version of Node.
  if (codeOf(error) === 'ERR_DLOPEN_FAILED' || messageOf(error).startsWith('Could not locate the bindings file')) {
    const remedy = `In ${packageFile('.')}, run: npm rebuild better-sqlite3`
    return new BatonError('store', `SQLite is not built for Node ${process.versions.node}. ${remedy}`, { cause: error })
  }
  const remedy = REMEDIES.find(([codes]) => codes.test(codeOf(error)))?.[1]
  const otherwise = 'Check its permissions, or set BATON_HOME to a folder that you can write.'
  return new BatonError('store', `Cannot use the store ${file} (${messageOf(error)}). ${remedy ?? otherwise}`, {
    cause: error,
  })
}
