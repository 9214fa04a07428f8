import type { Schedule, WorkerInfo } from '../../cluster/types.ts'
import { ago } from '../../library/words.ts'
import { table } from './fit.ts'
import { dim, type Line, type Span, surfaceOf, toned } from './line.ts'
import { advise } from './summary.ts'

function show(titles: string[], rows: Span[][], otherwise: Line): void {
  const cells = [titles.map(dim), ...rows].map((row) => row.map((span) => [span]))
  if (rows.length)
    surfaceOf(process.stdout).write(
      table(
        cells,
        titles.slice(1).map(() => ({})),
      ),
    )
  else surfaceOf(process.stderr).write([otherwise])
}

export function showWorkers(workers: WorkerInfo[]): void {
  const rows = workers.map(({ name, pid, status, runs, maxRuns, seenAt, sandbox, network }) => [
    name,
    `${pid}`,
    toned(status === 'live' ? 'green' : 'red', status),
    dim(ago(Date.now() - seenAt)),
    network ? `${sandbox}, network` : sandbox,
    `${runs.length}/${maxRuns}`,
    runs.join(', '),
  ])
  show(
    ['WORKER', 'PID', 'STATUS', 'SEEN', 'ALLOWS', 'LOAD', 'RUNS'],
    rows,
    advise('There are no workers. To start one', 'baton worker'),
  )
}

export function showSchedules(schedules: Schedule[]): void {
  const rows = schedules.map(({ name, cron, timezone, nextAt, lastRun, kind, label }) => {
    // Swedish dates are written as ISO 8601 has them.
    const next = nextAt === null ? '' : new Date(nextAt).toLocaleString('sv', { timeZone: timezone })
    return [name, cron, `${next} ${timezone}`, lastRun ?? '', `${kind}: ${label}`]
  })
  show(
    ['SCHEDULE', 'CRON', 'NEXT', 'LAST RUN', 'ABOUT'],
    rows,
    advise('There are no schedules. To add one', 'baton schedule add --help'),
  )
}
