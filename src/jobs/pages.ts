import { closeSync, openSync, readSync, statSync } from 'node:fs'

/** A task's output, which is only ever added to. */
export interface Output {
  size: number
  slice(from: number, to: number): Buffer
}

export interface Page {
  text: string
  /** Where the next one starts. */
  next: number
}

export function textOutput(text: string): Output {
  const bytes = Buffer.from(text)
  return { size: bytes.length, slice: (from, to) => bytes.subarray(from, to) }
}

/** Nothing if the file has yet to be made, or was made on another machine. */
export function fileOutput(file: string): Output | undefined {
  const stats = statSync(file, { throwIfNoEntry: false })
  const slice = (from: number, to: number) => {
    const bytes = Buffer.alloc(to - from)
    const descriptor = openSync(file, 'r')
    try {
      return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, from))
    } finally {
      closeSync(descriptor)
    }
  }
  return stats && { size: stats.size, slice }
}

const LONGEST_CHARACTER = 4
const continuesCharacter = (byte = 0) => byte >> 6 === 0b10

/** About `most` bytes, with no character cut in two. A negative offset counts from the end. */
export function pageOf({ size, slice }: Output, offset: number, most: number): Page {
  const from = offset < 0 ? Math.max(0, size + offset) : Math.min(offset, size)
  const bytes = slice(from, Math.min(size, from + most + LONGEST_CHARACTER))
  const boundary = (at: number) => {
    let found = at
    while (found < at + LONGEST_CHARACTER - 1 && continuesCharacter(bytes[found])) found++
    return Math.min(found, bytes.length)
  }
  const end = boundary(most)
  return { text: bytes.toString('utf8', boundary(0), end), next: from + end }
}

/** What a job that was stopped or lost had printed last, in under `chars` characters. */
export function endOf(file: string, chars: number): string {
  const output = fileOutput(file) ?? textOutput('')
  const most = Math.ceil(chars / 2)
  const text = pageOf(output, -most, most).text.trimEnd()
  return output.size > most ? `[… All ${output.size} bytes are in ${file} …]\n${text}` : text
}
