// The parts of a chat's screen, as components of the terminal library.
import {
  type Component,
  type EditorTheme,
  Markdown,
  type MarkdownTheme,
  wrapTextWithAnsi,
} from '@earendil-works/pi-tui'
import { isModestMarkdown } from '../../library/words.ts'
import { printable } from '../output.ts'
import { paragraph } from '../view/fit.ts'
import { type Line, paint, type Tone, tint } from '../view/line.ts'

export function createBlocks(colour: boolean) {
  const as = (tone?: Tone) => (text: string) => tint(tone, text, colour)
  const [plain, dim, cyan, bold] = [as(), as('dim'), as('cyan'), as('bold')]
  const markdown: MarkdownTheme = {
    heading: bold,
    bold,
    italic: as('italic'),
    underline: as('underline'),
    strikethrough: dim,
    link: as('underline'),
    linkUrl: dim,
    showLinkUrls: true,
    listBullet: dim,
    hr: dim,
    // Without colour, code keeps its quotes.
    code: colour ? cyan : (text) => `\`${text}\``,
    codeBlock: plain,
    codeBlockBorder: dim,
    quote: plain,
    quoteBorder: dim,
  }
  const editor: EditorTheme = {
    borderColor: dim,
    selectList: { selectedPrefix: cyan, selectedText: cyan, description: dim, scrollInfo: dim, noMatch: dim },
  }

  /** The library refuses a row that is too wide, and it may measure a character otherwise than we do. */
  const rows = (lines: readonly Line[], width: number): string[] =>
    lines.flatMap((line) => wrapTextWithAnsi(paint(line, colour), width))

  function formatted(text: string, width: number): string[] | undefined {
    if (!isModestMarkdown(text)) return undefined
    try {
      return new Markdown(text, 0, 0, markdown, undefined, { renderLatex: false })
        .render(Math.max(1, width - 2))
        .flatMap((row, index) => wrapTextWithAnsi(`${index ? ' ' : '●'} ${row.trimEnd()}`, width))
    } catch {
      // Nested deeper than the stack allows.
      return undefined
    }
  }

  const reply = (text: string, width: number): string[] =>
    formatted(printable(text), width) ?? rows(paragraph(['● '], text, width), width)

  return { editor, rows, reply }
}

const NARROWEST = 8

/** The library throws where a character does not fit, and a pane can be that narrow for a moment while it is dragged. */
export const ifItFits = (draw: (width: number) => string[]) => (width: number) => (width < NARROWEST ? [] : draw(width))

/** A component that never changes, and so is drawn once for each width. */
export function fixed(draw: (width: number) => string[]): Component {
  let drawn: { width: number; rows: string[] } | undefined
  return {
    render(width) {
      if (drawn?.width !== width) drawn = { width, rows: ifItFits(draw)(width) }
      return drawn.rows
    },
    invalidate() {},
  }
}
