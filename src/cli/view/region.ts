import { widthOf } from './fit.ts'
import { type Line, paint, type Surface } from './line.ts'

/** Terminals that know these show a frame all at once. */
const BEGIN = '\x1b[?2026h'
const END = '\x1b[?2026l'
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

  return {
    rowsFor,
    /** `below` is how many rows the cursor has gone down since the last frame, as someone typed there. */
    draw(staying: readonly Line[], frame: readonly Line[], below = 0): void {
      const up = rowsFor(widths) + below
      const painted = [...staying, ...frame].map((line) => paint(line, surface.colour))
      widths = frame.map((line) => widthOf([paint(line, false)]))
      // Drawing over a row flickers less than erasing all first, but a line that wraps would leave old text behind.
      const wraps = staying.length || rowsFor(widths) > frame.length
      const rows = painted.map((row) => `${ERASE_LINE}${row}\n`).join('')
      stream.write(`${BEGIN}\r${up ? `\x1b[${up}A` : ''}${wraps ? ERASE_BELOW : ''}${rows}${ERASE_BELOW}${END}`)
    },
  }
}
