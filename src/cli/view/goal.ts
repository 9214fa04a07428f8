// A goal: what it must meet, how far it has come, and the evidence.

import type { CheckResult, GoalFact, Verdict } from '../../goals/facts.ts'
import { spendByRole } from '../../library/goals.ts'
import { stageOf } from '../../library/states.ts'
import type { RunStatus, TaskSummary } from '../../library/summary.ts'
import { plural } from '../../library/words.ts'
import { clip, paragraph, table } from './fit.ts'
import { bold, dim, dotted, type Line, rowsOf, type Span, spaced, toned } from './line.ts'
import { bar, markOf, spent } from './marks.ts'

const OUTPUT_ROWS = 5

/** The goals that a run is about: its root, or those that its root agent was given. A script may have many more. */
export const goalsOf = ({ tasks, run, kind }: RunStatus): TaskSummary[] =>
  tasks.filter(({ goal, id, parent }) => goal && (id === run || (kind === 'agent' && parent === run)))

export const goalStage = (goal: GoalFact): Span => toned(goal.pause && 'yellow', stageOf(goal))

const headline = (goal: GoalFact): Line => [
  bold('Goal '),
  ...dotted(goalStage(goal), goal.rejections > 0 && toned('yellow', `${plural(goal.rejections, 'claim')} rejected`)),
]

const ticked = ({ checklist }: GoalFact) => checklist.filter(({ done }) => done).length

function checkLine({ command, passed, exitCode, timedOut }: CheckResult): Line {
  const how = timedOut ? 'timed out' : `exit ${exitCode}`
  return [markOf(passed ? 'completed' : 'failed'), ` ${command} `, dim(`(${how})`)]
}

const verdictMark = ({ verdict }: Verdict): Span =>
  verdict === 'unverifiable' ? toned('yellow', '?') : markOf(verdict === 'pass' ? 'completed' : 'failed')

/** A few rows, for a view that is redrawn. */
export function goalDigest(goal: GoalFact, width: number): Line[] {
  const { checklist, checks, verdicts, findings } = goal
  const next = checklist.find(({ done }) => !done)
  const count = ` ${ticked(goal)}/${checklist.length} `
  const rows: [string, Line][] = [
    ['Checklist', checklist.length ? [...bar(ticked(goal), 0, checklist.length, 10), count, next?.text ?? ''] : []],
    ['Checks', checks.flatMap((check) => [...checkLine(check), '  '])],
    ['Verdicts', verdicts.flatMap((verdict) => [verdictMark(verdict), ` ${verdict.verdict}  `])],
    ['To mend', [...(findings.length > 1 ? [dim(`1 of ${findings.length}: `)] : []), ...findings.slice(0, 1)]],
  ]
  const cells = rows.flatMap(([title, cell]) => (cell.length ? [[[dim(`  ${title}`)], cell]] : []))
  return [headline(goal), ...table(cells, [{}])].map((line) => clip(['  ', ...line], width))
}

/** All that is known of a goal. A task that is no goal gives nothing. */
export function goalLines({ goal, id }: TaskSummary, run: RunStatus, width: number): Line[] {
  if (!goal) return []
  const item = (lead: Span, text: string) => paragraph(['  ', lead, ' '], text, width)
  const section = (title: string, lines: Line[], aside = ''): Line[] =>
    lines.length ? [[bold(title), dim(` ${aside}`)], ...lines] : []
  const output = ({ passed, output }: CheckResult): Line[] =>
    passed || !output.trim()
      ? []
      : rowsOf(output)
          .slice(-OUTPUT_ROWS)
          .map((row) => clip([dim(`    │ ${row}`)], width))
  const verdict = (each: Verdict) => item(verdictMark(each), `${each.task} ${each.verdict}: ${each.evidence}`)
  const spend = Object.entries(spendByRole(run.tasks, id)).map(([role, usage]) => [[`  ${role}`], [spent(usage)]])
  // The run's own reason says it where the goal is the run.
  const why = goal.pause && id !== run.run ? paragraph(['  '], goal.pause.message, width, 'yellow') : []

  return spaced(
    [headline(goal), ...paragraph(['  '], goal.objective, width), ...why],
    section(
      'Criteria',
      goal.criteria.flatMap((text, index) => item(dim(`${index + 1}.`), text)),
    ),
    section(
      'Checklist',
      goal.checklist.flatMap(({ text, done }) => item(done ? markOf('completed') : dim('○'), text)),
      `${ticked(goal)}/${goal.checklist.length}`,
    ),
    section(
      'Checks',
      goal.checks.flatMap((check) => [['  ', ...checkLine(check)], ...output(check)]),
      goal.evidence ? `on tree ${goal.evidence.tree}` : 'as Baton last ran them',
    ),
    section('Verdicts', goal.verdicts.flatMap(verdict), goal.evidence && `on tree ${goal.evidence.tree}`),
    section(
      'To mend',
      goal.findings.flatMap((text) => item(dim('-'), text)),
    ),
    section('Spend', table(spend, [{}])),
  )
}
