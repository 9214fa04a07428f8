import { widthOf } from './fit.ts'
import { type Line, paint, type Surface } from './line.ts'

/** Terminals that know these show a frame all at once. */
const BEGIN = '\x1b[?2026h'
const END = '\x1b[?2026l'
const NO_WRAP = '\x1b[?7l'
const WRAP = '\x1b[?7h'
const ERASE_LINE = '\x1b[K'
const ERASE_BELOW = '\x1b[J'

/**
 * The last rows of a terminal, drawn over and over, with lines that stay scrolling away above them. No mode outlasts a
 * write and the cursor is never hidden, so `kill -9` leaves the terminal as it should be.
 */
export function createRegion(stream: NodeJS.WriteStream, surface: Surface) {
  let widths: number[] = []
  /** By the present width: if the window has become narrower, the terminal has broken the last frame's rows. */
  const rowsFor = (all: number[]) =>
    all.reduce((rows, width) => rows + Math.max(1, Math.ceil(width / surface.width)), 0)
  // After Ctrl-Z and `fg`, the rows above the cursor are the shell's.
  process.on('SIGCONT', () => (widths = []))

  return {
    rowsFor,
    /** `below` is how many rows the cursor has gone down since the last frame, as someone typed there. */
    draw(staying: readonly Line[], frame: readonly Line[], below = 0): void {
      const up = rowsFor(widths) + below
      widths = frame.map((line) => widthOf([paint(line, false)]))
      const rows = (lines: readonly Line[]) =>
        lines.map((line) => `${ERASE_LINE}${paint(line, surface.colour)}\n`).join('')
      // Drawing over a row flickers less than erasing all first, but a line that wraps would leave old text behind. Where
      // none is meant to, none may: a terminal that thinks some character wider than we do would put the count out.
      const wraps = rowsFor(widths) > frame.length
      const above = staying.length || wraps ? ERASE_BELOW + rows(staying) : ''
      const drawn = above + (wraps ? rows(frame) : NO_WRAP + rows(frame) + WRAP)
      stream.write(`${BEGIN}\r${up ? `\x1b[${up}A` : ''}${drawn}${ERASE_BELOW}${END}`)
    },
  }
}
