import { stripVTControlCharacters } from 'node:util'

/** Every control character but the tab and the line feed, and the marks that reorder text. */
const CONTROLS = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu

/** Text that cannot act on a terminal. */
export const printable = (text: string): string =>
  text.search(CONTROLS) < 0 ? text : stripVTControlCharacters(text).replace(CONTROLS, '')

/** The same with nothing left out, for what a person is to approve: a command could hide inside an escape sequence. */
export const spelledOut = (text: string): string =>
  text.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)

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
