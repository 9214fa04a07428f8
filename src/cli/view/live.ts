import type { Interface } from 'node:readline'
import type { Event } from '../../kernel/events.ts'
import type { RunStatus } from '../../library/summary.ts'
import { paragraph, widthOf } from './fit.ts'
import type { Display } from './follow.ts'
import { dim, type Line, type Surface, textOf, toneOf } from './line.ts'
import { remarks, tasksById } from './progress.ts'
import { createRegion } from './region.ts'
import { liveLines } from './status.ts'
import { needsYou } from './summary.ts'

const FRAME_MS = 125
const MOST_ROWS = 40

/** For a terminal: the tree, redrawn, under the lines that stay. `asks` if questions are put to the person here. */
export function liveDisplay(stream: NodeJS.WriteStream, surface: Surface, asks: boolean): Display {
  const region = createRegion(stream, surface)
  let frame = 0
  let latest: RunStatus | undefined
  let staying: Line[] = []
  let pinned: { question: Line[]; prompt: Interface } | undefined
  /** A question too long to share the screen is being read, so nothing may move. */
  let frozen = false

  /** A row that has scrolled off the top cannot be drawn over. */
  const height = () => Math.min(MOST_ROWS, surface.height - 2)
  const rowsFor = (lines: Line[]) => region.rowsFor(lines.map(widthOf))

  function draw(): void {
    if (!latest || frozen) return
    const below = pinned?.prompt.getCursorPos().rows ?? 0
    const waiting = asks ? (pinned?.question ?? []) : needsYou(latest)
    const fits = pinned || rowsFor(waiting) <= height() / 2
    const foot = fits ? waiting : [[dim(`To see what waits for you: baton status ${latest.run}`)]]
    const room = height() - below - rowsFor(foot) - 2
    const tree = liveLines(latest, { width: surface.width, frame: frame++ }, Math.max(0, room))
    region.draw(staying.splice(0), [[], ...tree, ...(foot.length ? [[], ...foot] : [])], below)
    if (!pinned) return
    // The prompt redraws itself from the row that it left the cursor on.
    stream.write('\n'.repeat(below))
    pinned.prompt.prompt(true)
  }

  function keep(run: RunStatus, news: Event[]): void {
    latest = run
    if (!news.length) return
    const tasks = tasksById(run)
    const lead = ({ task }: Event) => (task === run.run ? [] : [dim(`${task} `)])
    const lines = news.flatMap((event) => remarks(event, tasks.get(event.task), lead(event)))
    staying = staying.concat(lines.flatMap((line) => flowed(line, surface.width)))
  }

  return {
    everyMs: FRAME_MS,
    animated: true,
    show(run, news) {
      keep(run, news)
      draw()
    },
    close(run, news) {
      keep(run, news)
      region.draw([...staying, []], [])
    },
    pin(question, prompt) {
      frozen = rowsFor(question) > height() / 2
      if (frozen) region.draw([[], ...question], [])
      else pinned = { question, prompt }
      draw()
      return (record, rows) => {
        region.draw(frozen ? record : [...question, ...record], [], rows)
        frozen = false
        pinned = undefined
      }
    },
  }
}

/** Breaks a line's last part between words. If what comes before it leaves little room, it begins a row of its own. */
function flowed(line: Line, width: number): Line[] {
  const [lead, last = ''] = [line.slice(0, -1), line.at(-1)]
  const after = (start: Line) => paragraph(start, textOf(last), width, toneOf(last))
  if (widthOf(line) <= width) return [line]
  return widthOf(lead) > width / 3 ? [lead, ...after(['  '])] : after(lead)
}
