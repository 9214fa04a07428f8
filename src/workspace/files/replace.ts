import { BatonError } from '../../kernel/errors.ts'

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
  if (/^\d+\t/.test(oldText)) return 'Leave out the line numbers and the tab that read puts before each line.'

  const lines = text.split('\n')
  const wanted = oldText.trim().split('\n').map(squeeze)
  const squeezed = lines.map(squeeze)
  const longest = wanted.reduce((best, line) => (line.length > best.length ? line : best))
  // The longest line that is in the file at all says best where the text was meant to be.
  const known = new Set(squeezed)
  const anchor =
    wanted.filter((line) => line.length > 3 && known.has(line)).sort((a, b) => b.length - a.length)[0] ?? longest
  const found = anchor
    ? squeezed.findIndex((line) => (known.has(anchor) ? line === anchor : line.includes(anchor)))
    : -1

  const [already] = newText.trim().length > 3 ? linesAt(text, occurrences(text, newText, text.length)) : []
  const applied = already ? `new_text is already at line ${already}. ` : ''
  if (found < 0) return `${applied}Read the file again and copy the text exactly.`
  const first = Math.max(0, found - wanted.indexOf(anchor))
  const nearest = lines.slice(first, first + wanted.length).join('\n')
  return `${applied}Copy it exactly, with its whitespace. The nearest text, from line ${first + 1}:\n${nearest.slice(0, 2000)}`
}
