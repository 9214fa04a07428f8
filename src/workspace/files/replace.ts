import { BatonError } from '../../kernel/errors.ts'
import { startOf } from '../preview.ts'

export interface Replacement {
  oldText: string
  newText: string
  all?: boolean
}

const plain = (text: string) => text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n')

/** Matches without regard to line endings or a byte order mark, and changes nothing outside the matches. */
export function replaceText(original: string, replacement: Replacement): { text: string; lines: number[] } {
  const [text, oldText, newText] = [plain(original), plain(replacement.oldText), plain(replacement.newText)]
  if (oldText === '') throw new BatonError('invalid', 'old_text is empty. To make or replace a whole file, use write.')
  if (oldText === newText) throw new BatonError('invalid', 'old_text and new_text are the same.')

  // Matches that overlap make a single edit ambiguous, though they cannot all be replaced.
  const starts = occurrences(text, oldText, replacement.all ? oldText.length : 1)
  if (starts.length === 0)
    throw new BatonError('not-found', `old_text is not in the file. ${hint(text, oldText, newText)}`)
  const lines = linesAt(text, starts)
  if (starts.length > 1 && !replacement.all) {
    const remedy = 'Add the lines around the one that you mean, or set all.'
    throw new BatonError('invalid', `old_text occurs ${starts.length} times, at ${listLines(lines)}. ${remedy}`)
  }

  const inOriginal = positionsIn(original)
  const pieces: string[] = []
  let copied = 0
  let newline = original.indexOf('\n')
  const lastNewline = original.lastIndexOf('\n')
  for (const start of starts) {
    const from = inOriginal(start)
    // The new lines end as the line that the match starts on does, or as the last one that has an ending.
    while (newline < Math.min(from, lastNewline)) newline = original.indexOf('\n', newline + 1)
    pieces.push(
      original.slice(copied, from),
      original[newline - 1] === '\r' ? newText.replaceAll('\n', '\r\n') : newText,
    )
    copied = inOriginal(start + oldText.length)
  }
  return { text: pieces.join('') + original.slice(copied), lines }
}

export function listLines(lines: number[]): string {
  const distinct = [...new Set(lines)]
  return `line${distinct.length > 1 ? 's' : ''} ${distinct.slice(0, 10).join(', ')}${distinct.length > 10 ? ', …' : ''}`
}

function occurrences(text: string, part: string, step: number): number[] {
  const starts: number[] = []
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + step)) starts.push(at)
  return starts
}

function linesAt(text: string, starts: number[]): number[] {
  let line = 1
  let newline = text.indexOf('\n')
  return starts.map((start) => {
    for (; newline >= 0 && newline < start; newline = text.indexOf('\n', newline + 1)) line++
    return line
  })
}

/** Turns positions in the plain text, given in rising order, into positions in the original. */
function positionsIn(original: string): (position: number) => number {
  let dropped = original.startsWith('\ufeff') ? 1 : 0
  let crlf = original.indexOf('\r\n')
  return (position) => {
    for (; crlf >= 0 && crlf < position + dropped; crlf = original.indexOf('\r\n', crlf + 2)) dropped++
    return position + dropped
  }
}

const squeeze = (line: string) => line.replace(/\s+/g, '')

/** The likeliest reason for a miss, with the file's own words where they would mend the call. */
function hint(text: string, oldText: string, newText: string): string {
  if (/^\d+\t/.test(oldText)) return 'Leave out the line number and the tab that read puts before each line.'
  const [appliedAt] = newText.trim().length > 3 ? linesAt(text, occurrences(text, newText, text.length)) : []
  const applied = appliedAt ? `new_text is already at line ${appliedAt}. ` : ''
  const near = nearest(text.split('\n'), oldText.trim().split('\n'))
  if (!near) return `${applied}Read the file again and copy the text exactly.`
  return `${applied}Copy it exactly, with its whitespace. The nearest text, from line ${near.line}:\n${near.text}`
}

/** Whitespace aside, the longest wanted line that is in the file says best where the text was meant to be. */
function nearest(lines: string[], wanted: string[]): { line: number; text: string } | undefined {
  const haystack = lines.map(squeeze).join('\n')
  const needles = wanted.map((line, index) => ({ needle: squeeze(line), index }))
  for (const { needle, index } of needles.sort((a, b) => b.needle.length - a.needle.length).slice(0, 5)) {
    const [found] = needle ? linesAt(haystack, occurrences(haystack, needle, haystack.length)) : []
    if (!found) continue
    const line = Math.max(1, found - index)
    return { line, text: startOf(lines.slice(line - 1, line - 1 + wanted.length).join('\n'), 2000) }
  }
  return undefined
}
