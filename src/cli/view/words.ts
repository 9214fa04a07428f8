// How figures and states are written.
import { type Json, type Status, tokensOf, type Usage } from '../../kernel/values.ts'
import { dim, type Line, type Span, type Tone, toned } from './line.ts'

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

/** Three digits at most: 950, 4.1k, 12k, 1.2M. */
export function compact(count: number): string {
  const [unit, size] = count >= 999_500_000 ? ['B', 1e9] : count >= 999_500 ? ['M', 1e6] : ['k', 1e3]
  const scaled = count / size
  return count < 1000 ? String(count) : `${Number(scaled.toFixed(scaled < 10 ? 1 : 0))}${unit}`
}

/** What has cost something never reads as nothing. */
export const dollars = (usd: number): string => (usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`)

export function duration(ms: number): string {
  const seconds = Math.floor(Math.max(0, ms) / 1000)
  const minutes = Math.floor(seconds / 60)
  const two = (count: number) => String(count % 60).padStart(2, '0')
  if (seconds < 10) return `${(Math.floor(Math.max(0, ms) / 100) / 10).toFixed(1)}s`
  if (!minutes) return `${seconds}s`
  return minutes < 60 ? `${minutes}m ${two(seconds)}s` : `${Math.floor(minutes / 60)}h ${two(minutes)}m`
}

export function ago(ms: number): string {
  const minutes = Math.floor(ms / 60_000)
  if (minutes < 1) return 'now'
  if (minutes < 60) return `${minutes}m ago`
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`
}

export const valueText = (value: Json | undefined): string =>
  typeof value === 'string' ? value : value === undefined || value === null ? '' : JSON.stringify(value, null, 2)

/** The start of a text, for a line that only reports it. */
export const excerpt = (text: string, length = 300): string =>
  text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : text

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
