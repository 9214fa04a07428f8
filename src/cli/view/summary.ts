// What is said of a run as a whole: its totals, what went wrong, what waits for a person, and what to type next.

import type { Question } from '../../kernel/events.ts'
import { hasEnded, tokensOf } from '../../kernel/values.ts'
import { filesLeft, NEARLY_SPENT, workingMs } from '../../library/states.ts'
import { isLive, isUnclaimed, type RunStatus, type RunSummary, type TaskSummary } from '../../library/summary.ts'
import { compact, dollars, duration, excerpt, plural, spelledOut, valueText, verdictOf } from '../../library/words.ts'
import { bold, dim, dotted, type Line, paint, rowsOf, type Span, spaced, toned } from './line.ts'
import { LOOKS, markOf } from './marks.ts'

const FAILURES_NAMED = 5
const QUESTIONS_SHOWN = 3
const ROWS_IN_VIEW = 12

/** A figure, and the limit on it if there is one. */
function against(figure: number, limit: number | null, write: (figure: number) => string, unit = ''): Span {
  if (limit === null) return write(figure) + unit
  const text = `${write(figure)} of ${write(limit).replace(/\.00$| 00\w$/, '')}${unit}`
  return toned(figure >= limit * NEARLY_SPENT ? 'yellow' : undefined, text)
}

export const spending = ({ usage, budget }: RunSummary): Line => [
  usage.estimated ? '~' : '',
  ...dotted(
    against(tokensOf(usage), budget.tokens, compact, ' tokens'),
    usage.costUsd !== null && against(usage.costUsd, budget.usd, dollars),
  ),
]

export function totals(run: RunSummary): Line {
  const { agents, budget, kind } = run
  const done = agents.completed === agents.total ? '' : `${agents.completed} of `
  // A lone agent is the run itself, whose state is told already.
  const counted = agents.total > (kind === 'agent' ? 1 : 0)
  return dotted(
    counted && `${done}${plural(agents.total, 'agent')} done`,
    counted && agents.failed > 0 && toned('red', `${agents.failed} failed`),
    spending(run),
    against(workingMs(run), budget.timeMs, duration),
  )
}

export const resultText = (run: RunSummary): string => verdictOf(run)?.summary ?? valueText(run.result)

export function standing(run: RunSummary): Span {
  const { status, reason, questions } = run
  const verdict = verdictOf(run)
  if (verdict) return verdict.verified ? toned('green', 'verified') : toned('yellow', `${status}, not verified`)
  if (questions && isLive(status)) return toned('yellow', 'needs you')
  return toned(LOOKS[status].tone, status === 'paused' && reason ? `paused (${reason.code})` : status)
}

export const failuresOf = ({ tasks }: RunStatus): TaskSummary[] =>
  tasks.filter(({ status, parent, replaced }) => status === 'failed' && parent !== null && !replaced)

export const failureLine = ({ id, label, reason }: TaskSummary): Line => [
  markOf('failed'),
  ` ${id} ${label}: `,
  toned('red', excerpt(reason?.message ?? '')),
]

export interface Asked extends Question {
  task: string
}

export const questionsOf = ({ tasks }: RunStatus): Asked[] =>
  tasks.flatMap(({ id, questions }) => questions?.map((question) => ({ ...question, task: id })) ?? [])

/** A question is never cut short: a person must see all that they agree to. */
export function questionLines({ task, kind, text, schema }: Asked): Line[] {
  const form: Line[] = schema ? [[dim(`  The answer must fit ${JSON.stringify(schema)}`)]] : []
  const rows = rowsOf(spelledOut(text)).map((row): Line => ['  ', row])
  // Its start may have scrolled away, and what is left in view must not pass for the whole.
  const long = rows.length > ROWS_IN_VIEW || text.length > ROWS_IN_VIEW * 80
  if (long)
    form.push([
      toned(
        'yellow',
        `  That is ${plural(rows.length, 'line')} and ${text.length} characters. Read it from its start.`,
      ),
    ])
  return [[toned('yellow', `? ${task} ${kind === 'approval' ? 'needs your approval' : 'asks'}`)], ...rows, ...form]
}

export const howToAnswer = ({ task, kind }: Asked): Line =>
  kind === 'approval'
    ? ['  ', toned('cyan', `baton approve ${task}`), dim('  or  '), toned('cyan', `baton deny ${task}`)]
    : ['  ', toned('cyan', `baton answer ${task} VALUE`)]

const andMore = (count: number): Line[] => (count > 0 ? [[dim(`… and ${count} more`)]] : [])

export function needsYou(run: RunStatus): Line[] {
  const asked = questionsOf(run)
  const shown = asked.slice(0, QUESTIONS_SHOWN).flatMap((each) => [...questionLines(each), howToAnswer(each)])
  return [...shown, ...andMore(asked.length - QUESTIONS_SHOWN)]
}

export const reasonLines = ({ status, reason }: RunSummary): Line[] =>
  reason ? rowsOf(reason.message).map((row) => [toned(status === 'failed' ? 'red' : undefined, row)]) : []

export const advise = (purpose: string, command: string): Line => [dim(`${purpose}: `), toned('cyan', command)]

/** Those that `baton apply --all` would take. A worktree that was started from another is that one's to apply. */
function worktreesLeft({ tasks }: RunStatus): number {
  const left = tasks.filter((task) => task.status === 'completed' && !task.replaced && filesLeft(task))
  if (!left.length) return 0
  const byId = new Map(tasks.map((task) => [task.id, task]))
  const isInWorktree = (id: string | null): boolean => {
    const task = id === null ? undefined : byId.get(id)
    return task !== undefined && (task.worktree !== undefined || isInWorktree(task.parent))
  }
  return left.filter((task) => !isInWorktree(task.parent)).length
}

function nextCommands(run: RunStatus): Line[] {
  const { run: id, status, kind, reason } = run
  const failures = failuresOf(run)
  const culprit = failures[0]?.id ?? (status === 'failed' && id)
  const stopped = !isLive(status) && !hasEnded(status)
  const left = isLive(status) ? 0 : worktreesLeft(run)
  const isAway = run.unapplied && !left
  return [
    run.cluster && isUnclaimed(run) && advise('To see the workers that it waits for', 'baton workers'),
    isAway && advise('To see what it changed on the workers', `baton diff ${id}`),
    isAway && advise('To take that', `baton apply ${id}`),
    left && advise(`To see the changes in ${plural(left, 'worktree')}`, `baton diff ${id}`),
    left && advise('To take them', `baton apply ${id} --all`),
    culprit && advise('To see why', `baton logs ${culprit}`),
    failures.length > FAILURES_NAMED && advise('To list them all', `baton status ${id} --all`),
    failures.length > 0 &&
      kind === 'workflow' &&
      hasEnded(status) &&
      advise('To retry only what failed', `baton resume ${id} --retry-failed`),
    // A plain resume would only repeat the ending: a failed agent needs a message to work again.
    status === 'failed' && kind === 'agent' && advise('To try again', `baton send ${id} "TEXT" && baton resume ${id}`),
    // Most reasons name the command themselves, with the flag that mends them.
    stopped && !reason?.message.includes('baton resume') && advise('To go on', `baton resume ${id}`),
  ].filter(Array.isArray)
}

/** Why it stopped, and how to go on. A reason that only repeats a question is left to `needsYou`. */
export function whatNext(run: RunStatus): Line[] {
  const { reason } = run
  const repeats = reason?.code === 'needs-input' && questionsOf(run).some(({ text }) => reason.message.includes(text))
  const shown = repeats ? { ...run, reason: null } : run
  return [...reasonLines(shown), ...nextCommands(shown)]
}

/** The last words on a run that has ended or stopped. They are terse in a pipe, and laid out in a terminal. */
export function closing(run: RunStatus, width: number): Line[] {
  const fits = (line: Line) => paint(line, false).length <= width
  const title = [markOf(run.status), ' ', bold(run.run), ' ', standing(run)]
  const head = dotted(title, totals(run))
  const failures = failuresOf(run)
  const named = failures.slice(0, FAILURES_NAMED).map(failureLine)
  const parts = [
    fits(head) ? [head] : [title, ['  ', ...totals(run)]],
    [
      ...(named.every(fits) ? named : named.flatMap((line) => [line.slice(0, -1), ['  ', ...line.slice(-1)]])),
      ...andMore(failures.length - FAILURES_NAMED),
    ],
    needsYou(run),
    whatNext(run),
  ]
  return Number.isFinite(width) ? spaced(...parts) : parts.flat()
}
