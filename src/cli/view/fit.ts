// Fitting lines to columns, where a character may be two columns wide.
import stringWidth from 'fast-string-width'
import { wrapAnsi } from 'fast-wrap-ansi'
import { type Line, rowsOf, type Span, type Tone, textOf, toned, toneOf } from './line.ts'

/** ASCII and the views' own marks: nearly all that is ever measured, and one column each. */
const NARROW = /^[ -~·…–›→─━│■○●◐✓✗⠀-⣿]*$/
let graphemes: Intl.Segmenter | undefined

const columnsOf = (text: string): number => (NARROW.test(text) ? text.length : stringWidth(text))

export const widthOf = (line: Line): number => line.reduce((sum, span) => sum + columnsOf(textOf(span)), 0)

function startOf(text: string, columns: number): string {
  if (NARROW.test(text)) return text.slice(0, columns)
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

export interface Column {
  min?: number
  max?: number
  right?: true
}

/** Lines up the cells of each row. A cell past the last column takes what room there is. */
export function table(rows: readonly Line[][], columns: readonly Column[]): Line[] {
  const widths = columns.map(({ min = 0, max = Number.POSITIVE_INFINITY }, index) => {
    const widest = rows.reduce((most, row) => Math.max(most, row.length > 1 ? widthOf(row[index] ?? []) : 0), min)
    return Math.min(widest, max)
  })
  const aligned = (cell: Line, index: number): Line => {
    const width = widths[index]
    if (width === undefined) return cell
    const clipped = clip(cell, width)
    const gap = ' '.repeat(Math.max(0, width - widthOf(clipped)))
    return columns[index]?.right ? [gap, ...clipped, '  '] : [...clipped, gap, '  ']
  }
  return rows.map((row) => (row.length > 1 ? row.flatMap(aligned) : row.flat()))
}

const NARROWEST = 10

/** Text of any length after a lead, broken between words, with the later rows indented under the first. */
export function paragraph(lead: Span[], text: string, width: number, tone?: Tone): Line[] {
  const indent = widthOf(lead)
  const room = Math.max(NARROWEST, width - indent)
  const wrapped = (row: string) => {
    if (room === Number.POSITIVE_INFINITY || columnsOf(row) <= room) return [row]
    const margin = row.slice(0, Math.min(row.search(/\S|$/), room / 2))
    return wrapAnsi(row, room - margin.length, { hard: true })
      .split('\n')
      .map((piece) => margin + piece)
  }
  return rowsOf(text)
    .flatMap(wrapped)
    .map((row, index) => [...(index ? [' '.repeat(indent)] : lead), toned(tone, row)])
}
