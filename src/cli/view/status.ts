import { isLive, type RunStatus } from '../../library/summary.ts'
import { excerpt } from '../../library/words.ts'
import type { InspectFlags } from '../commands/inspect.ts'
import { clip, paragraph } from './fit.ts'
import { goalDigest, goalLines, goalsOf } from './goal.ts'
import { bold, dim, type Line, spaced, surfaceOf } from './line.ts'
import { markOf } from './marks.ts'
import { outline } from './outline.ts'
import { advise, needsYou, resultText, standing, totals, whatNext } from './summary.ts'
import { doing, type Page, treeLines } from './tree.ts'

const STATUS_ROWS = 30
const RESULT_ROWS = 8
const RESULT_CHARS = 1000

function heading(run: RunStatus, { width, frame }: Page): Line[] {
  const [root] = run.tasks
  const title = [markOf(run.status, frame), ' ', bold(run.run), ' ', standing(run), dim(` · ${run.kind} · `), run.label]
  const step = root?.kind === 'agent' && root.activity ? [['  ', doing(root)]] : []
  return [title, ['  ', ...totals(run)], ...step].map((line) => clip(line, width))
}

/** A run at work, in at most `height` rows. */
export function liveLines(run: RunStatus, page: Page, height: number): Line[] {
  const goal = goalsOf(run).at(-1)?.goal
  const head = spaced(heading(run, page), goal ? goalDigest(goal, page.width) : [])
  const tree = treeLines(run, outline(run.tasks, Math.max(1, height - head.length - 1)), page)
  return spaced(head, tree).slice(0, height)
}

export function showStatus(run: RunStatus, { all = false }: InspectFlags): void {
  const surface = surfaceOf(process.stdout)
  surface.write(statusLines(run, { width: surface.width }, all))
}

/** With `all`, nothing is left out. */
export function statusLines(run: RunStatus, page: Page, all = false): Line[] {
  const tree = treeLines(run, outline(run.tasks, all ? Number.POSITIVE_INFINITY : STATUS_ROWS), page)
  const watch = isLive(run.status) ? [advise('To follow it', `baton status ${run.run} --watch`)] : []
  const next = [...whatNext(run), ...watch]
  const goals = (all ? run.tasks : goalsOf(run).slice(-1)).map((task) => goalLines(task, run, page.width))
  const title = tree.length && goals.some((goal) => goal.length) ? [[bold('Tasks')]] : []
  return spaced(heading(run, page), ...goals, [...title, ...tree], resultLines(run, page, all), needsYou(run), next)
}

function resultLines(run: RunStatus, { width }: Page, all: boolean): Line[] {
  const text = resultText(run)
  if (!text) return []
  const start = all ? text : excerpt(text, RESULT_CHARS)
  const rows = paragraph(['  '], start, width)
  if (all || (start === text && rows.length <= RESULT_ROWS)) return [[bold('Result')], ...rows]
  return [[bold('Result')], ...rows.slice(0, RESULT_ROWS), advise('  … all of it', `baton status ${run.run} --all`)]
}
