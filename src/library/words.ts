// How figures and values are written, the same in a terminal and in a browser. It imports nothing of Node's.
import type { GoalResult } from '../goals/facts.ts'
import type { Json } from '../kernel/values.ts'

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

export const answerText = (value: Json): string =>
  typeof value === 'boolean' ? (value ? 'Yes' : 'No') : valueText(value) || 'None'

const MARKDOWN_CHARS = 50_000
const MARKS_IN_A_PARAGRAPH = 1000

/** Whether a reply is quick to parse as Markdown. That costs the square of the emphasis marks in each paragraph. */
export function isModestMarkdown(text: string): boolean {
  if (text.length > MARKDOWN_CHARS) return false
  const costs = text.split('\n\n').map((paragraph) => (paragraph.match(/[*_~]/g)?.length ?? 0) ** 2)
  return costs.reduce((sum, cost) => sum + cost) <= MARKS_IN_A_PARAGRAPH ** 2
}

/** The start of a text, for a line that only reports it. */
export const excerpt = (text: string, length = 300): string =>
  text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : text

/** Every control character but the tab and the line feed, and the marks that reorder text. */
export const CONTROLS = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu

/** Shows those characters, for what a person is to approve: a command could hide inside an escape sequence. */
export const spelledOut = (text: string): string =>
  text.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)

/** The result of a goal or of Ralph, which says whether anyone but the worker vouches for it. */
export function verdictOf({ result }: { result: Json }): GoalResult | undefined {
  const { summary, rounds, verified, ...more } = Object(result)
  const fits = typeof summary === 'string' && typeof rounds === 'number' && typeof verified === 'boolean'
  return fits && !Object.keys(more).length ? { summary, rounds, verified } : undefined
}
