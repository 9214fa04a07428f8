import { setTimeout as sleep } from 'node:timers/promises'
import { oncePer } from '../../util/once.ts'
import { queue } from '../../util/queue.ts'

const POLL_MS = 20

const queueFor = oncePer((_file: string) => queue())

/** Runs work under a lock that holds across processes. Within this one, callers queue for it and need not poll. */
export const withLock = <T>(file: string, work: () => Promise<T>): Promise<T> =>
  queueFor(file)(() => withFileLock(file, work))

/** SQLite takes the system's lock on the file, which the system drops if the process dies. */
async function withFileLock<T>(file: string, work: () => Promise<T>): Promise<T> {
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
