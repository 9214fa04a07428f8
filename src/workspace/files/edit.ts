import { isUtf8 } from 'node:buffer'
import fs from 'node:fs'
import { BatonError } from '../../kernel/errors.ts'
import type { Place } from '../types.ts'
import { explained, openFile } from './open.ts'
import { type Replacement, replaceText } from './replace.ts'
import { replaceFile } from './write.ts'

/** Gives the lines that were changed. It is synchronous, so two agents' edits of one file cannot undo each other. */
export function editFile(place: Place, given: string, replacement: Replacement, maxBytes: number): number[] {
  const file = place.resolve(given, 'write')
  try {
    const { text, lines } = replaceText(readWhole(file, maxBytes), replacement)
    replaceFile(place, file, text)
    return lines
  } catch (error) {
    throw explained(error, 'edit', file)
  }
}

/** Refuses a file that would not encode back to the same bytes. A byte order mark stays in the text. */
function readWhole(file: string, maxBytes: number): string {
  const { fd, size } = openFile(file)
  try {
    if (size > maxBytes) throw new BatonError('limit', `${file} is over ${maxBytes} bytes. Change it with a command.`)
    const bytes = fs.readFileSync(fd)
    if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString()
    throw new BatonError('invalid', `${file} is not UTF-8 text, and an edit would damage it. Change it with a command.`)
  } finally {
    fs.closeSync(fd)
  }
}
