// A run's tasks as rows: name, time, tokens, and what each is doing.

import { hasEnded, type Status, tokensOf } from '../../kernel/values.ts'
import { doingOf, isQueued, nowFor, type State, stateOf } from '../../library/states.ts'
import type { RunStatus, TaskSummary } from '../../library/summary.ts'
import { compact, duration } from '../../library/words.ts'
import { clip, table, widthOf } from './fit.ts'
import { goalStage } from './goal.ts'
import { bold, dim, dotted, type Line, type Span, type Tone, toned } from './line.ts'
import { bar, markOf } from './marks.ts'
import type { Row } from './outline.ts'

const NAME_SHARE = 0.42
/** The columns that a phase's time, tokens and counts take. */
const BESIDE_BAR = 38

export interface Page {
  width: number
  /** Counts the frames of a view that is redrawn. */
  frame?: number
}

export function treeLines(run: RunStatus, rows: readonly Row[], { width, frame }: Page): Line[] {
  const now = nowFor(run)
  // Every id begins with the run's, which is left out where room is short.
  const idOf = (id: string) => (run.run.length > width / 10 ? id.slice(run.run.length) : id)
  const idWidth = idOf(run.tasks.at(-1)?.id ?? '').length
  const most = Math.floor(width * NAME_SHARE)
  const barLength = Math.min(24, Math.max(8, Math.floor(width * (1 - NAME_SHARE)) - BESIDE_BAR))

  function cellsOf(row: Row): Line[] {
    const indent = '  '.repeat(row.depth + 1)
    if (row.type === 'rest') return [[indent, dim(`… ${counted(row.tasks)}`)]]
    if (row.type === 'phase') {
      const { tasks, title } = row
      if (!tasks.length) return [[indent, dim(`○ ${title}`)]]
      const name = [indent, markOf(statusOf(tasks), frame), ' ', bold(title)]
      return [name, ...figures(tasks, now), progress(tasks, barLength)]
    }
    const { task } = row
    const mark = task.questions?.length ? toned('yellow', '?') : isQueued(task) ? dim('○') : markOf(task.status, frame)
    const lead = [indent, mark, ' ', dim(idOf(task.id).padEnd(idWidth)), ' ']
    return [[...lead, shortened(task.label, most - widthOf(lead))], ...figures([task], now), [doing(task)]]
  }

  // In a view that is redrawn the columns must not move as rows come and go.
  const name = { min: frame === undefined ? 0 : Math.min(most, 44), max: most }
  const lines = table(rows.map(cellsOf), [name, { min: 7, right: true }, { min: 4, right: true }])
  return lines.map((line) => clip(line, width))
}

/** A path gives up its folders before its file's name, which is what tells it from its neighbours. */
function shortened(label: string, room: number): string {
  const shorter = label.replace(/(?:…\/)?[^\s/:…]+\//, '…/')
  return shorter === label || widthOf([label]) <= room ? label : shortened(shorter, room)
}

const TONES: Partial<Record<State, Tone>> = { failed: 'red', asking: 'yellow', waiting: 'yellow' }

export function doing(task: TaskSummary): Span {
  const state = stateOf(task)
  if (task.goal && (state === 'running' || state === 'waiting')) return goalStage(task.goal)
  return toned(state === 'running' || state === 'completed' ? undefined : (TONES[state] ?? 'dim'), doingOf(task))
}

/** The time from the first start to the last ending, and the tokens. */
function figures(tasks: readonly TaskSummary[], now: number): Line[] {
  let [from, to, tokens] = [Number.POSITIVE_INFINITY, 0, 0]
  for (const task of tasks) {
    const { startedAt = from, endedAt = now } = task.crowd ?? task
    from = Math.min(from, startedAt)
    to = Math.max(to, endedAt)
    tokens += task.crowd?.tokens ?? tokensOf(task.usage)
  }
  return [[dim(Number.isFinite(from) ? duration(to - from) : '')], [dim(tokens ? compact(tokens) : '')]]
}

const PRECEDENCE: Status[] = ['running', 'stopping', 'waiting', 'paused', 'interrupted', 'failed', 'cancelled']

const statusOf = (tasks: readonly TaskSummary[]): Status =>
  PRECEDENCE.find((status) => tasks.some((task) => task.status === status)) ?? 'completed'

const sizeOf = (tasks: readonly TaskSummary[]): number => tasks.reduce((sum, { crowd }) => sum + (crowd?.size ?? 1), 0)

function progress(tasks: readonly TaskSummary[], length: number): Line {
  const count = (status: Status) => sizeOf(tasks.filter((task) => task.status === status))
  const [completed, failed, total] = [count('completed'), count('failed'), sizeOf(tasks)]
  return [
    ...bar(completed, failed, total, length),
    ' ',
    ...dotted(`${completed}/${total}`, failed > 0 && toned('red', `${failed} failed`)),
  ]
}

/** Such as "12 running, 980 queued". A wait is named, since a hundred agents are often held up by one thing. */
function counted(tasks: readonly TaskSummary[]): string {
  const counts = new Map<string, number>()
  for (const task of tasks) {
    const state = isQueued(task) ? 'queued' : task.status
    counts.set(state, (counts.get(state) ?? 0) + sizeOf([task]))
  }
  const waitsFor = new Set(
    tasks.filter((task) => task.status === 'waiting' && !isQueued(task)).map((task) => task.activity),
  )
  const named = (state: string) =>
    state === 'waiting' && waitsFor.size === 1 ? `waiting for ${[...waitsFor][0]}` : state
  const order = [...PRECEDENCE.filter((status) => !hasEnded(status)), 'queued', 'failed', 'cancelled', 'completed']
  return order
    .filter((state) => counts.has(state))
    .map((state) => `${counts.get(state)} ${named(state)}`)
    .join(', ')
}
