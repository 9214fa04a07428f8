// Progress as lines that stay. Each comes from one event, so they grow no faster than the run.
import type { Event } from '../../kernel/events.ts'
import { tokensOf } from '../../kernel/values.ts'
import type { RunStatus, TaskSummary } from '../../library/summary.ts'
import { transcriptOf } from '../../library/transcript.ts'
import { duration, excerpt } from '../../library/words.ts'
import type { Display } from './follow.ts'
import { dim, type Line, rowsOf, type Surface, toned } from './line.ts'
import { markOf, spent } from './marks.ts'
import { failureLine, howToAnswer, questionLines, totals } from './summary.ts'

const BATCH_MS = 500
const TOTALS_EVERY_MS = 15_000

/** The events that progress is told from. An observer pays for each one, so there are few. */
export const NEWS = ['ended', 'said', 'noted', 'asked', 'agent.reply', 'agent.activity'] as const

/** Of all the agents, only the root is followed step by step. */
export const isNews = (event: Event, run: string): boolean =>
  event.type === 'agent.reply' || event.type === 'agent.activity'
    ? event.task === run
    : NEWS.some((type) => type === event.type)

/** What no tree shows for long: narration, warnings, failures and the root agent's steps. `lead` begins each row. */
export function remarks(event: Event, task: TaskSummary | undefined, lead: Line): Line[] {
  if (event.type === 'ended')
    return task?.parent && event.outcome.status === 'failed'
      ? [failureLine({ ...task, reason: event.outcome.reason })]
      : []
  const entries = transcriptOf([event])
  // A reply with no call may be the result, which goes to standard output.
  const interim = entries.some(({ type }) => type === 'call')
  return entries.flatMap((entry): Line[] => {
    if (entry.type === 'call') return [[...lead, dim(`→ ${entry.tool} ${excerpt(entry.subject, 160)}`)]]
    if (entry.type === 'reply' && interim) return rowsOf(entry.text).map((row) => [...lead, row])
    if (entry.type !== 'note') return []
    return rowsOf(entry.text).map((row) => [
      ...lead,
      entry.level === 'warning' ? toned('yellow', `warning: ${row}`) : row,
    ])
  })
}

function plainLines(event: Event, task: TaskSummary | undefined): Line[] {
  if (event.type === 'noted') return event.facts.phase ? [[`${event.task}: phase ${event.facts.phase}`]] : []
  if (event.type === 'asked') return [...questionLines(event), howToAnswer(event)]
  if (event.type !== 'ended' || event.outcome.status === 'failed') return remarks(event, task, [`${event.task}: `])
  if (!task?.parent) return []
  const { status } = event.outcome
  const facts = [
    status === 'cancelled' && status,
    task.startedAt && duration(event.at - task.startedAt),
    tokensOf(task.usage) && spent(task.usage),
  ].filter(Boolean)
  return [[markOf(status), ` ${task.id} ${task.label}`, facts.length ? ` (${facts.join(', ')})` : '']]
}

export const tasksById = ({ tasks }: RunStatus): Map<string, TaskSummary> =>
  new Map(tasks.map((task) => [task.id, task]))

/** For a pipe or a file: a line for each thing that happens, and now and then the totals so far. */
export function plainDisplay(surface: Surface): Display {
  let totalled = Date.now()
  const tell = (run: RunStatus, news: Event[]) => {
    const tasks = tasksById(run)
    surface.write(news.flatMap((event) => plainLines(event, tasks.get(event.task))))
  }
  return {
    everyMs: BATCH_MS,
    show(run, news) {
      tell(run, news)
      if (!news.length || Date.now() - totalled < TOTALS_EVERY_MS) return
      totalled = Date.now()
      surface.write([[`${run.run}: `, ...totals(run)]])
    },
    close: tell,
  }
}
