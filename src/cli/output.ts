import { stripVTControlCharacters } from 'node:util'

/** Text that cannot act on a terminal: no escape sequence, and no control character but the tab and the line feed. */
export const printable = (text: string): string =>
  stripVTControlCharacters(text).replace(/[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu, '')

export const print = (text: string): void => void process.stdout.write(`${printable(text)}\n`)

export const printError = (text: string): void => void process.stderr.write(`${printable(text)}\n`)

/** JSON escapes the low control characters by itself; terminals obey the high ones too. */
export function printJson(value: unknown): void {
  const json = JSON.stringify(value).replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  )
  process.stdout.write(`${json}\n`)
}
