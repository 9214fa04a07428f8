import { hash } from 'node:crypto'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { BatonError } from '../kernel/errors.ts'
import type { Limits } from '../kernel/limits.ts'

/** A script's notes. A replay writes them again, so memory is the authority, and the files are copies for agents. */
export class Scratch {
  readonly #notes = new Map<string, { text: string; bytes: number; digest: string }>()
  /** The name behind each path that the script was given, on this machine or on one that had the run before. */
  readonly #names = new Map<string, string>()
  readonly #limits: Limits
  readonly #folder?: () => string

  /** Without a folder, nothing is written to disk. */
  constructor(limits: Limits, folder?: () => string) {
    this.#limits = limits
    this.#folder = folder
  }

  read(name: string): string | null {
    return this.#notes.get(name)?.text ?? null
  }

  /** Gives the path of the file. A replay passes the one that was given the first time. */
  write(name: string, text: string, given?: string): string {
    const bytes = Buffer.byteLength(text)
    const others = [...this.#notes].filter(([other]) => other !== name).map(([, note]) => note.bytes)
    const needs = {
      scratchFiles: others.length + 1,
      scratchFileBytes: bytes,
      scratchBytes: others.reduce((sum, each) => sum + each, bytes),
    }
    for (const [limit, needed] of Object.entries(needs)) {
      const most = this.#limits[limit as keyof typeof needs]
      if (needed <= most) continue
      const amount = limit === 'scratchFiles' ? `${most} files` : `${most / 2 ** 20} MiB`
      throw new BatonError('limit', `Writing ${name} would pass scratch’s limit of ${amount} (limits.${limit}).`)
    }
    this.#notes.set(name, { text, bytes, digest: hash('sha256', text) })
    if (!this.#folder) return name

    const file = path.join(this.#folder(), name)
    mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 })
    // Removed first, so that a link in the file's place is never followed.
    rmSync(file, { force: true })
    writeFileSync(file, text, { flag: 'wx' })
    this.#names.set(given ?? file, name)
    return file
  }

  /** The request with each note's path replaced by a digest of its text, which is what the request is about. */
  withContents<T>(request: T): T {
    return this.#replacePaths(request, (name) => `${name}#${this.#notes.get(name)?.digest}`)
  }

  /** The request with each note's path as it is on this machine. */
  withPathsHere<T>(request: T): T {
    return this.#replacePaths(request, (name) => path.join(this.#folder?.() ?? '', name))
  }

  #replacePaths<T>(request: T, instead: (name: string) => string): T {
    if (!this.#names.size) return request
    const quoted = (text: string) => JSON.stringify(text).slice(1, -1)
    let json = JSON.stringify(request)
    // Longest first, since one name may begin with another.
    for (const [file, name] of [...this.#names].sort(([a], [b]) => b.length - a.length))
      json = json.replaceAll(quoted(file), () => quoted(instead(name)))
    return JSON.parse(json)
  }
}
