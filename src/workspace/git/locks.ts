import { setTimeout as sleep } from 'node:timers/promises'

const POLL_MS = 20

/** Runs the work that it is given one piece at a time, in order. */
export function queue(): <T>(work: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve()
  return (work) => {
    const done = last.then(work)
    last = done.catch(() => {})
    return done
  }
}

/** Runs work under the system's lock on a file, which SQLite takes, and which no dead process can go on holding. */
export async function withLock<T>(file: string, work: () => Promise<T>): Promise<T> {
  const { default: Database } = await import('better-sqlite3')
  const lock = new Database(file, { timeout: 0 })
  try {
    while (!lock.inTransaction) {
      try {
        lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
      } catch (error) {
        if (!(error instanceof Database.SqliteError && error.code === 'SQLITE_BUSY')) throw error
        await sleep(POLL_MS * Math.random())
      }
    }
    return await work()
  } finally {
    lock.close()
  }
}
