// Fitting lines to columns, where a character may be two columns wide.
import stringWidth from 'fast-string-width'
import { type Line, PLAIN, rowsOf, type Span, type Tone, textOf, toned, toneOf } from './line.ts'

let graphemes: Intl.Segmenter | undefined

const columnsOf = (text: string): number => (PLAIN.test(text) ? text.length : stringWidth(text))

export const widthOf = (line: Line): number => line.reduce((sum, span) => sum + columnsOf(textOf(span)), 0)

function startOf(text: string, columns: number): string {
  if (PLAIN.test(text)) return text.slice(0, columns)
  graphemes ??= new Intl.Segmenter()
  let room = columns
  for (const { segment, index } of graphemes.segment(text)) {
    room -= columnsOf(segment)
    if (room < 0) return text.slice(0, index)
  }
  return text
}

export function clip(line: Line, width: number): Line {
  if (width === Number.POSITIVE_INFINITY || widthOf(line) <= width) return line
  const kept: Line = []
  let room = Math.max(0, width - 1)
  for (const span of line) {
    const columns = widthOf([span])
    if (columns > room) return [...kept, toned(toneOf(span), `${startOf(textOf(span), room)}…`)]
    kept.push(span)
    room -= columns
  }
  return kept
}

const GUTTER = 2

export interface Column {
  min?: number
  max?: number
  right?: true
}

/** Lines up rows that have a cell for each column and one more, which takes what room is left, or have that one alone. */
export function table(rows: readonly Line[][], columns: readonly Column[]): Line[] {
  const laidOut = columns.map(({ min = 0, max = Number.POSITIVE_INFINITY, right }, index) => {
    const cells = rows.map((row) => clip((row.length > 1 && row[index]) || [], max))
    const widths = cells.map(widthOf)
    return { cells, widths, right, widest: widths.reduce((most, width) => Math.max(most, width), min) }
  })
  return rows.map((row, at) => {
    const line: Line = []
    let gap = 0
    for (const { cells, widths, right, widest } of row.length > 1 ? laidOut : []) {
      const spare = widest - (widths[at] ?? 0)
      line.push(' '.repeat(right ? gap + spare : gap), ...(cells[at] ?? []))
      gap = right ? GUTTER : GUTTER + spare
    }
    line.push(' '.repeat(gap), ...(row.at(-1) ?? []))
    return line
  })
}

const NARROWEST = 10
/** More code units than any real character has. Looking no further keeps a very long row from costing its square. */
const LONGEST_CHARACTER = 16

/** Breaks a row between words where it can, and keeps its indent on each piece. */
function wrapped(row: string, room: number): string[] {
  if (room === Number.POSITIVE_INFINITY || columnsOf(row) <= room) return [row]
  const margin = ' '.repeat(Math.min(row.search(/[^ ]|$/), room / 2))
  const pieces: string[] = []
  for (let rest = row.trim(); rest; ) {
    const fits = startOf(rest.slice(0, room * LONGEST_CHARACTER), room - margin.length) || rest.charAt(0)
    const space = fits.length < rest.length ? rest.slice(0, fits.length + 1).lastIndexOf(' ') : -1
    const end = space > 0 ? space : fits.length
    pieces.push(margin + rest.slice(0, end))
    rest = rest.slice(end).trimStart()
  }
  return pieces
}

/** Text of any length after a lead, with the later rows indented under the first. */
export function paragraph(lead: Span[], text: string, width: number, tone?: Tone): Line[] {
  const indent = widthOf(lead)
  return rowsOf(text)
    .flatMap((row) => wrapped(row, Math.max(NARROWEST, width - indent)))
    .map((row, index) => [...(index ? [' '.repeat(indent)] : lead), toned(tone, row)])
}
