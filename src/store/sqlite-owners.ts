import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs'
import path from 'node:path'
import Database from 'better-sqlite3'
import { codeOf } from './sqlite-file.ts'

/** Far longer than an owner takes from making its file to locking it. */
const CLAIMING_MS = 10 * 60_000

/**
 * Tells living owners from dead ones. An owner holds the system's lock on an empty file of its own, taken through
 * SQLite, and the system drops it at the instant that the process dies. Unlike a pid, it is never reused, and means
 * the same in every container.
 */
export class OwnerLocks {
  readonly #folder: string

  constructor(folder: string) {
    this.#folder = folder
  }

  /** Gives the function that lets go. */
  hold(owner: string): () => void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
    const lock = new Database(path.join(this.#folder, owner))
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
    return () => {
      lock.close()
      this.forget(owner)
    }
  }

  isHeld(owner: string | null): boolean {
    if (owner === null || !existsSync(path.join(this.#folder, owner))) return false
    let probe: Database.Database | undefined
    try {
      probe = new Database(path.join(this.#folder, owner), { readonly: true, timeout: 0 })
      probe.pragma('schema_version')
      return false
    } catch (error) {
      if (codeOf(error) === 'SQLITE_BUSY') return true
      if (codeOf(error) === 'SQLITE_CANTOPEN') return false
      throw error
    } finally {
      probe?.close()
    }
  }

  /** Removes the files of dead owners. A file that no run names yet may be about to be locked, so it must also be old. */
  forgetDead(named: Set<string | null>): void {
    for (const owner of existsSync(this.#folder) ? readdirSync(this.#folder) : []) {
      const madeAt = statSync(path.join(this.#folder, owner), { throwIfNoEntry: false })?.mtimeMs ?? 0
      if ((named.has(owner) || Date.now() - madeAt > CLAIMING_MS) && !this.isHeld(owner)) this.forget(owner)
    }
  }

  forget(owner: string | null): void {
    if (owner !== null) rmSync(path.join(this.#folder, owner), { force: true })
  }
}
