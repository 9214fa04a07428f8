import fs from 'node:fs'
import path from 'node:path'
import { excerpt, savedPath, unsaved } from '../preview.ts'
import type { Site } from '../site.ts'

/** The first and the last bytes of a stream, in memory that does not grow with it. */
class Ends {
  total = 0
  readonly #each: number
  readonly #first: Buffer[] = []
  readonly #last: Buffer[] = []
  #lastBytes = 0

  constructor(each: number) {
    this.#each = each
  }

  add(chunk: Buffer): void {
    const room = Math.max(0, this.#each - this.total)
    this.total += chunk.length
    if (room > 0) this.#first.push(chunk.subarray(0, room))
    if (room >= chunk.length) return
    this.#last.push(chunk.subarray(room))
    this.#lastBytes += chunk.length - room
    while (this.#lastBytes - (this.#last[0]?.length ?? 0) >= this.#each)
      this.#lastBytes -= this.#last.shift()?.length ?? 0
  }

  get isWhole(): boolean {
    return this.total <= 2 * this.#each
  }

  first = (): Buffer => Buffer.concat(this.#first)
  last = (): Buffer => Buffer.concat(this.#last).subarray(-this.#each)
  /** The first bytes and then the last, which together are the whole stream if `isWhole`. */
  both = (): Buffer => Buffer.concat([this.first(), this.last()])
}

/** A file that is only ever appended to, so readers' offsets hold. Past its cap it takes only the stream's end. */
class Spool {
  readonly file: string
  /** Why the file is incomplete, if the disk failed. The command goes on all the same. */
  failure: unknown
  readonly #head: number
  readonly #tail: number
  readonly #overflow: Ends
  #written = 0
  #fd: number | undefined

  constructor(file: string, capBytes: number, endBytes: number) {
    this.#tail = Math.min(endBytes, Math.ceil(capBytes / 4))
    this.file = file
    this.#head = Math.max(0, capBytes - this.#tail - GAP.length)
    this.#overflow = new Ends(this.#tail)
    this.#append(Buffer.alloc(0))
  }

  get isCut(): boolean {
    return this.#overflow.total > 0
  }

  add(chunk: Buffer): void {
    const room = this.#head - this.#written
    const fits = chunk.subarray(0, room)
    if (fits.length > 0) this.#append(fits)
    this.#written += fits.length
    if (fits.length === chunk.length) return
    if (!this.isCut) this.#append(GAP)
    this.#overflow.add(chunk.subarray(room))
  }

  close(): void {
    if (this.isCut) this.#append(this.#overflow.both().subarray(-this.#tail))
    if (this.#fd !== undefined) fs.closeSync(this.#fd)
  }

  /** Synchronous, so that a command which prints faster than the disk takes it is slowed and not buffered. */
  #append(bytes: Buffer): void {
    if (this.failure) return
    try {
      if (this.#fd === undefined) fs.mkdirSync(path.dirname(this.file), { recursive: true, mode: 0o700 })
      this.#fd ??= fs.openSync(this.file, 'w', 0o600)
      fs.writeFileSync(this.#fd, bytes)
    } catch (error) {
      this.failure = error
    }
  }
}

const GAP = Buffer.from('\n[… Too much output. Only its end follows, when the command is over. …]\n')

interface Capture {
  stdout(chunk: Buffer): void
  stderr(chunk: Buffer): void
  finish(): { output: string; stderr: string }
}

/** Both streams as one, for a model: whole if it is short, else its two ends and a file. */
export function mergedCapture(site: Site, outputFile: string | undefined): Capture {
  const { resultChars, commandOutputBytes } = site.settings.limits
  // A character is three bytes at most, so whatever is short enough to show is held whole.
  const ends = new Ends(2 * resultChars)
  const open = () => {
    const file = outputFile ?? savedPath(site, 'command')
    const opened = new Spool(file, commandOutputBytes, 2 * resultChars)
    opened.add(ends.both())
    return opened
  }
  let spool = outputFile === undefined ? undefined : open()

  const add = (chunk: Buffer) => {
    if (ends.total + chunk.length > 4 * resultChars) spool ??= open()
    spool?.add(chunk)
    ends.add(chunk)
  }
  const finish = () => {
    const text = ends.both().toString()
    const isShort = ends.isWhole && text.length <= resultChars
    if (!isShort) spool ??= open()
    spool?.close()
    if (isShort || !spool) return { output: text, stderr: '' }
    const saved = `${spool.isCut ? 'The start and end of' : 'All'} ${ends.total} bytes are in ${spool.file}`
    return { output: excerpt(text, text, spool.failure ? unsaved(spool.failure) : saved, resultChars), stderr: '' }
  }
  return { stdout: add, stderr: add, finish }
}

/** Each stream by itself, for a script: whole up to the cap. */
export function splitCapture(site: Site, outputFile: string | undefined): Capture {
  const { resultChars, commandOutputBytes } = site.settings.limits
  const spool = outputFile === undefined ? undefined : new Spool(outputFile, commandOutputBytes, 2 * resultChars)
  const stdout = new Ends(Math.ceil(commandOutputBytes / 2))
  const stderr = new Ends(Math.ceil(commandOutputBytes / 2))
  const into = (ends: Ends) => (chunk: Buffer) => {
    spool?.add(chunk)
    ends.add(chunk)
  }
  const textOf = (ends: Ends) =>
    ends.isWhole
      ? `${ends.both()}`
      : `${ends.first()}\n[… The middle of ${ends.total} bytes is left out …]\n${ends.last()}`
  return {
    stdout: into(stdout),
    stderr: into(stderr),
    finish() {
      spool?.close()
      return { output: textOf(stdout), stderr: textOf(stderr) }
    },
  }
}
