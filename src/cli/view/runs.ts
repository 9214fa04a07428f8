import { tokensOf } from '../../kernel/values.ts'
import type { RunSummary } from '../../library/summary.ts'
import { ago, compact, dollars } from '../../library/words.ts'
import type { InspectFlags } from '../commands/inspect.ts'
import { clip, table } from './fit.ts'
import { dim, type Line, surfaceOf, toned } from './line.ts'
import { markOf } from './marks.ts'
import { advise, standing } from './summary.ts'

const TITLES = ['  RUN', 'STATUS', 'AGENTS', 'SPENT', 'UPDATED', 'ABOUT'].map((title) => [dim(title)])

const NEWEST = 20

export function showRuns(runs: readonly RunSummary[], { all }: InspectFlags): void {
  const surface = surfaceOf(process.stdout)
  const aside = surfaceOf(process.stderr)
  const shown = all || !process.stdout.isTTY ? runs : runs.slice(0, NEWEST)
  if (runs.length) surface.write(runsLines(shown, surface.width))
  else aside.write([advise('There are no runs yet. To start one', 'baton run "PROMPT"')])
  if (shown !== runs && runs.length > NEWEST)
    aside.write([advise(`… and ${runs.length - NEWEST} older`, 'baton ls --all')])
}

/** Only the last column is ever cut short, so that an id can be copied. */
function runsLines(runs: readonly RunSummary[], width: number): Line[] {
  const now = Date.now()
  const cellsOf = (run: RunSummary): Line[] => {
    const { agents, usage, updatedAt } = run
    return [
      [markOf(run.status), ' ', run.run],
      [standing(run)],
      [toned('red', agents.failed ? `${agents.failed}✗ ` : ''), `${agents.completed}/${agents.total}`],
      [usage.costUsd === null ? `${compact(tokensOf(usage))} tok` : dollars(usage.costUsd)],
      [dim(updatedAt ? ago(now - updatedAt) : '')],
      [run.label || (run.reason?.message ?? '')],
    ]
  }
  const lines = table([TITLES, ...runs.map(cellsOf)], [{}, {}, { right: true }, { right: true }, { right: true }])
  return lines.map((line) => clip(line, width))
}
