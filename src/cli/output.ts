import { stripVTControlCharacters } from 'node:util'
import { CONTROLS, spelledOut } from '../library/words.ts'

/** Text that cannot act on a terminal. */
export const printable = (text: string): string =>
  text.search(CONTROLS) < 0 ? text : stripVTControlCharacters(text).replace(CONTROLS, '')

export const print = (text: string): void => void process.stdout.write(`${printable(text)}\n`)

export const printError = (text: string): void => void process.stderr.write(`${printable(text)}\n`)

/** JSON escapes the low control characters by itself; terminals obey the high ones too. */
export const printJson = (value: unknown): void => void process.stdout.write(`${spelledOut(JSON.stringify(value))}\n`)

/** Aborts once standard output has no reader, as when `head` has seen enough. */
export function readerGone(): AbortSignal {
  const controller = new AbortController()
  process.stdout.once('error', () => controller.abort())
  return controller.signal
}
