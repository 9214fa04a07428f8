// How states and progress are drawn.
import { type Status, tokensOf, type Usage } from '../../kernel/values.ts'
import { compact, dollars } from '../../library/words.ts'
import { dim, type Line, type Span, type Tone, toned } from './line.ts'

/** Each has a mark of its own, so that nothing is told by colour alone. */
export const LOOKS: Record<Status, { mark: string; tone: Tone }> = {
  running: { mark: '●', tone: 'cyan' },
  waiting: { mark: '○', tone: 'yellow' },
  stopping: { mark: '◐', tone: 'yellow' },
  paused: { mark: '■', tone: 'yellow' },
  interrupted: { mark: '!', tone: 'red' },
  completed: { mark: '✓', tone: 'green' },
  failed: { mark: '✗', tone: 'red' },
  cancelled: { mark: '–', tone: 'dim' },
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'

/** A view that is redrawn counts its frames, and what is running then turns. */
export function markOf(status: Status, frame?: number): Span {
  const { mark, tone } = LOOKS[status]
  return toned(tone, status === 'running' && frame !== undefined ? SPINNER.charAt(frame % SPINNER.length) : mark)
}

/** Rounded so that one failure shows, and so that the bar is full only when nothing is left. */
export function bar(done: number, failed: number, total: number, length: number): Line {
  const red = Math.ceil((failed / total) * length)
  const green = Math.max(0, Math.floor(((done + failed) / total) * length) - red)
  return [toned('green', '━'.repeat(green)), toned('red', '━'.repeat(red)), dim('─'.repeat(length - green - red))]
}

/** Tokens, and their cost if it is known. */
export const spent = (usage: Usage): string =>
  `${compact(tokensOf(usage))} tokens${usage.costUsd === null ? '' : `, ${dollars(usage.costUsd)}`}`
