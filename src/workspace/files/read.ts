import fs from 'node:fs'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { BatonError } from '../../kernel/errors.ts'
import { entryAt } from '../paths.ts'
import { startOf } from '../preview.ts'
import type { Place } from '../types.ts'
import { explained, inFolder, openFile } from './open.ts'

export interface PageRequest {
  path: string
  /** The first line, from 1. */
  offset?: number
  limit?: number
  /** Where to start in the first line, from 1. */
  column?: number
}

const CHUNK_BYTES = 256 * 1024
/** Kept free for the line that says how to go on. */
const NOTE_CHARS = 100

/** Numbered lines of a file, or of a folder's listing, in at most `maxChars`. Memory does not grow with the file. */
export async function readPage(place: Place, request: PageRequest, maxChars: number, signal: AbortSignal) {
  const file = place.resolve(request.path, 'read')
  const page = new Page(request, maxChars - NOTE_CHARS)
  try {
    if (entryAt(file)?.isDirectory()) page.add(listing(file))
    else await fill(page, file, signal)
  } catch (error) {
    throw explained(error, 'read', file)
  }
  return page.finish()
}

const listing = (folder: string): string =>
  inFolder(folder, (held) => fs.readdirSync(held, { withFileTypes: true }))
    .map((entry) => `${entry.name}${entry.isDirectory() ? '/' : ''}\n`)
    .sort()
    .join('')

/** A small file costs a few system calls and no trip to the thread pool. A large one yields between chunks. */
async function fill(page: Page, file: string, signal: AbortSignal): Promise<void> {
  const { fd, size } = openFile(file)
  try {
    const buffer = Buffer.allocUnsafe(Math.min(Math.max(size + 1, 1024), CHUNK_BYTES))
    const decoder = new TextDecoder()
    for (let isFirst = true; !page.next; isFirst = false) {
      const bytes = buffer.subarray(0, fs.readSync(fd, buffer))
      if (bytes.length === 0) return page.add(decoder.decode())
      if (isFirst && bytes.subarray(0, 8000).includes(0)) {
        throw new BatonError('invalid', `${file} is not UTF-8 text (${size} bytes). Inspect it with a command.`)
      }
      page.add(decoder.decode(bytes, { stream: true }))
      if (bytes.length === buffer.length) await nextTurn(undefined, { signal })
    }
  } finally {
    fs.closeSync(fd)
  }
}

/** Takes text in pieces of any size, and keeps only the lines that were asked for and fit. */
class Page {
  /** The arguments that would continue it, once it is full. */
  next: string | undefined
  readonly #first: number
  readonly #limit: number
  readonly #column: number
  readonly #lines: string[] = []
  #room: number
  #toSkip: number
  #number = 1
  #line = ''
  #isLineBegun = false

  constructor({ offset = 1, limit = Infinity, column = 1 }: PageRequest, room: number) {
    this.#first = Math.max(1, offset)
    this.#limit = limit || Infinity
    this.#column = Math.max(1, column)
    this.#toSkip = this.#column - 1
    this.#room = Math.max(room, NOTE_CHARS)
  }

  add(text: string): void {
    for (let at = 0; at < text.length && !this.next; ) {
      const newline = text.indexOf('\n', at)
      const end = newline < 0 ? text.length : newline
      this.#isLineBegun = true
      if (this.#number >= this.#first) this.#extendLine(text.slice(at, end))
      if (newline >= 0) this.#endLine()
      at = end + 1
    }
  }

  finish(): string {
    if (this.#isLineBegun) this.#endLine()
    if (this.next) return `${this.#lines.join('\n')}\n[There is more. Continue with ${this.next}]`
    if (this.#lines.length > 0) return this.#lines.join('\n')
    return this.#number === 1 ? '[Empty]' : `[The last line is ${this.#number - 1}]`
  }

  #extendLine(piece: string): void {
    this.#line += piece.slice(this.#toSkip)
    this.#toSkip = Math.max(0, this.#toSkip - piece.length)
    const fits = this.#room - `${this.#number}\t\n`.length
    if (this.#line.length <= fits && this.#lines.length < this.#limit) return
    this.next = `offset=${this.#number}`
    if (this.#lines.length > 0) return
    // One line is more than a page, as in minified code or a saved JSON result.
    const part = startOf(this.#line, fits)
    this.#lines.push(`${this.#number}\t${part}`)
    this.next += ` column=${this.#column + part.length}`
  }

  #endLine(): void {
    if (this.next) return
    if (this.#number >= this.#first) {
      const shown = `${this.#number}\t${this.#line.endsWith('\r') ? this.#line.slice(0, -1) : this.#line}`
      this.#lines.push(shown)
      this.#room -= shown.length + 1
      this.#toSkip = 0
    }
    this.#number++
    this.#line = ''
    this.#isLineBegun = false
  }
}
