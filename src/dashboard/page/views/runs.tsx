import { useMemo } from 'preact/hooks'
import { tokensOf } from '../../../kernel/values.ts'
import { workingMs } from '../../../library/states.ts'
import { isLive, type RunSummary } from '../../../library/summary.ts'
import { ago, compact, dollars, duration } from '../../../library/words.ts'
import { needsPerson, standingOf, withoutCommand } from '../model/states.ts'
import { type Choices, Filter, useFilter } from '../parts/filter.tsx'
import { Empty, Pending, useTitle } from '../parts/layout.tsx'
import { Meter, Pill } from '../parts/marks.tsx'
import { useCursor, Windowed } from '../parts/windowed.tsx'
import { go, hrefOf } from '../route.ts'
import { request, useLoaded } from '../server.ts'
import { Workers } from './workers.tsx'

const POLL_MS = 2000

const CHOICES: Choices<RunSummary> = {
  needs: { title: 'Needs you', test: needsPerson },
  live: { title: 'Live', test: ({ status }) => isLive(status) },
  failed: { title: 'Failed', test: (run) => standingOf(run).state === 'failed' },
  done: { title: 'Done', test: ({ status }) => status === 'completed' },
}

export function RunsPage() {
  const { value: runs, error } = useLoaded(() => request<RunSummary[]>('runs?results=false'), [], POLL_MS)
  useTitle('Runs', runs?.filter(({ questions }) => questions).length)
  if (!runs) return <Pending what="the runs" error={error} />
  return (
    <div class="runs">
      <h1>Runs</h1>
      <Workers />
      {runs.length ? (
        <RunList all={runs} />
      ) : (
        <Empty title="No runs yet">
          <p>
            Start one with <code>baton run</code>, <code>baton goal</code> or <code>baton workflow</code>. It shows here
            as it starts.
          </p>
        </Empty>
      )}
    </div>
  )
}

function RunList({ all }: { all: RunSummary[] }) {
  const matches = useFilter(CHOICES, ({ run, label, kind, cwd, status }) => `${run} ${label} ${kind} ${cwd} ${status}`)
  const runs = useMemo(() => (matches ? all.filter(matches) : all), [all, matches])
  const cursor = useCursor(runs, ({ run }) => run, { Enter: ({ run }) => go(hrefOf({ run })) })
  return (
    <>
      <Filter items={all} choices={CHOICES} what="runs" />
      <div class="table">
        <div class="run-row heading" aria-hidden="true">
          {['Run', 'Status', 'Agents', 'Spent', 'Time', 'Updated'].map((title) => (
            <span key={title}>{title}</span>
          ))}
        </div>
        {!runs.length && <Empty title="No run matches" />}
        <Windowed
          items={runs}
          rowHeight={56}
          reveal={cursor.reveal}
          attributes={{ ...cursor.attributes, class: 'scroll', role: 'listbox', 'aria-label': 'Runs' }}
          row={(run, index) => (
            <a
              key={run.run}
              class="run-row"
              role="option"
              href={hrefOf({ run: run.run })}
              {...cursor.rowAttributes(index)}
            >
              <RunCells run={run} />
            </a>
          )}
        />
      </div>
    </>
  )
}

function RunCells({ run }: { run: RunSummary }) {
  const { usage, kind, label, reason, updatedAt } = run
  const { total, completed, failed } = run.agents
  return (
    <>
      <span class="two-lines">
        <b>{run.run}</b>
        <small>
          {kind} · {label}
        </small>
      </span>
      <span class="two-lines">
        <Pill {...standingOf(run)} />
        {reason && <small>{withoutCommand(reason.message)}</small>}
      </span>
      <span class="progress">
        <Meter counts={{ completed, failed, queued: total - completed - failed }} />
        {completed}/{total}
      </span>
      <span>
        {usage.costUsd !== null ? dollars(usage.costUsd) : tokensOf(usage) ? `${compact(tokensOf(usage))} tok` : '–'}
      </span>
      <span class="quiet">{duration(workingMs(run))}</span>
      <span class="quiet">{updatedAt > 0 && ago(Date.now() - updatedAt)}</span>
    </>
  )
}
