// Views describe lines, and only `paint` turns them into what a terminal is sent. So no view can forget to disarm a text.
import { styleText } from 'node:util'
import { printable } from '../output.ts'

export type Tone = 'bold' | 'dim' | 'italic' | 'underline' | 'red' | 'green' | 'yellow' | 'cyan'
export type Span = string | { text: string; tone?: Tone }
/** One row. A line break in its text shows as a space, so a label cannot pass for a line of Baton's. */
export type Line = Span[]

/** Where lines go. A pipe has no edges. */
export interface Surface {
  readonly width: number
  readonly height: number
  readonly colour: boolean
  /** Whether what was written can be drawn over. */
  readonly redraws: boolean
  write(lines: readonly Line[]): void
}

export const toned = (tone: Tone | undefined, text: string): Span => ({ text, tone })
export const dim = (text: string): Span => toned('dim', text)
export const bold = (text: string): Span => toned('bold', text)

/** ASCII and the views' own marks: nearly all that is ever shown. They are harmless, and one column each. */
export const PLAIN = /^[ -~·…–›→─━│■○●◐✓✗⠀-⣿]*$/

export function textOf(span: Span): string {
  const text = typeof span === 'string' ? span : span.text
  return PLAIN.test(text) ? text : printable(text).replace(/[\t\n]/g, ' ')
}

export const toneOf = (span: Span): Tone | undefined => (typeof span === 'string' ? undefined : span.tone)

export const tint = (tone: Tone | undefined, text: string, colour: boolean): string =>
  colour && tone && text ? styleText(tone, text, { validateStream: false }) : text

export const paint = (line: Line, colour: boolean): string =>
  line
    .map(colour ? (span) => tint(toneOf(span), textOf(span), true) : textOf)
    .join('')
    .trimEnd()

/** The parts that are there, with a dot between them. */
export const dotted = (...parts: (Span | Line | false | undefined)[]): Line =>
  parts.flatMap((part) => (part ? [dim(' · '), part].flat() : [])).slice(1)

/** The parts that have anything in them, with an empty line between. */
export const spaced = (...parts: Line[][]): Line[] =>
  parts.flatMap((part) => (part.length ? [[], ...part] : [])).slice(1)

export const rowsOf = (text: string): string[] => printable(text).trimEnd().replaceAll('\t', '    ').split('\n')

export function surfaceOf(stream: NodeJS.WriteStream): Surface {
  const colour = Boolean(stream.isTTY) && stream.hasColors()
  return {
    // A terminal that nobody has given a size reports 0.
    get width() {
      return stream.isTTY ? stream.columns || 80 : Number.POSITIVE_INFINITY
    },
    get height() {
      return stream.isTTY ? stream.rows || 24 : Number.POSITIVE_INFINITY
    },
    colour,
    redraws: Boolean(stream.isTTY) && process.env.TERM !== 'dumb',
    write(lines) {
      if (lines.length) stream.write(lines.map((line) => `${paint(line, colour)}\n`).join(''))
    },
  }
}
