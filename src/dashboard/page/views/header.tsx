// What is done and what it has cost, and the commands for the run as a whole.

import type { ComponentChildren } from 'preact'
import { useMemo } from 'preact/hooks'
import { hasEnded, tokensOf } from '../../../kernel/values.ts'
import { NEARLY_SPENT, type State, workingMs } from '../../../library/states.ts'
import { isLive } from '../../../library/summary.ts'
import { compact, dollars, duration } from '../../../library/words.ts'
import { countStates, standingOf } from '../model/states.ts'
import { Action } from '../parts/action.tsx'
import { Meter, Pill } from '../parts/marks.tsx'
import { hrefOfTask } from '../route.ts'
import { command, connection } from '../server.ts'
import type { RunView } from '../use-run.ts'

const STARTED = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' })

export function RunHeader({ run, error }: { run: RunView; error?: string }) {
  const { run: id, status, usage, budget, kind, label, cwd, agent, model } = run
  const tokens = tokensOf(usage)
  const cached = Math.round((100 * usage.cachedInputTokens) / (usage.inputTokens || 1))
  return (
    <header class="run-header">
      <div class="title">
        <h1>{id}</h1>
        <a href={hrefOfTask()} title="Overview">
          <Pill {...standingOf(run)} />
        </a>
        <div class="buttons">
          {isLive(status) && <Action act={() => command(`runs/${id}/pause`)}>Pause</Action>}
          {!hasEnded(status) && (
            <Action
              act={() => command(`tasks/${id}/cancel`)}
              warning={`Cancel ${id}? Every task in it stops, and files keep their changes. To go on later, pause it instead.`}
            >
              Cancel run
            </Action>
          )}
        </div>
      </div>
      <p class="facts">
        <span>{label === id ? kind : `${kind}: ${label}`}</span>
        <span>{agent === 'builtin' ? model : agent}</span>
        <span>{cwd}</span>
        <span>started {STARTED.format(run.createdAt)}</span>
      </p>
      {error && connection.value === 'open' && <p class="error">This may be out of date. {error}</p>}
      <dl class="figures">
        <Agents run={run} />
        {usage.costUsd === null ? (
          <Figure title="Cost" value="–" note={tokens ? 'the price is not known' : 'nothing yet'} />
        ) : (
          <Spending title="Cost" spent={usage.costUsd} limit={budget.usd} write={dollars} />
        )}
        <Spending
          title={usage.estimated ? 'Tokens (estimated)' : 'Tokens'}
          spent={tokens}
          limit={budget.tokens}
          write={compact}
        >
          {compact(usage.outputTokens)} out{cached ? `, ${cached}% of input cached` : ''}
        </Spending>
        <Spending title="Working time" spent={workingMs(run)} limit={budget.timeMs} write={duration}>
          {run.clock.breaks.length ? `resumed ${run.clock.breaks.length}×` : ''}
        </Spending>
      </dl>
    </header>
  )
}

interface FigureProps {
  title: string
  value: string
  of?: string
  counts?: Partial<Record<State, number>>
  note?: ComponentChildren
}

const Figure = ({ title, value, of, counts, note }: FigureProps) => (
  <div>
    <dt>{title}</dt>
    <dd>
      <b>{value}</b> {of && <span class="quiet">of {of}</span>}
    </dd>
    {counts && (
      <dd>
        <Meter counts={counts} />
      </dd>
    )}
    <dd class="note">{note}</dd>
  </div>
)

const NAMED = {
  failed: 'failed',
  asking: 'asking',
  running: 'working',
  waiting: 'waiting',
  paused: 'paused',
  interrupted: 'cut off',
  queued: 'queued',
  cancelled: 'cancelled',
} as const

function Agents({ run }: { run: RunView }) {
  const counts = useMemo(() => countStates(run.tasks.filter(({ kind }) => kind === 'agent')), [run.tasks])
  const note = (Object.keys(NAMED) as (keyof typeof NAMED)[]).map((state) =>
    counts[state] ? (
      <span key={state} class={`key is-${state}`}>
        {counts[state]} {NAMED[state]}
      </span>
    ) : null,
  )
  const [value, of] = [run.agents.completed.toLocaleString('en'), run.agents.total.toLocaleString('en')]
  return <Figure title="Agents done" value={value} of={of} counts={counts} note={note} />
}

interface SpendingProps {
  title: string
  spent: number
  limit: number | null
  write(amount: number): string
  children?: ComponentChildren
}

function Spending({ title, spent, limit, write, children }: SpendingProps) {
  if (limit === null) return <Figure title={title} value={write(spent)} note={children} />
  const percent = Math.min(100, (100 * spent) / limit)
  const counts = { [spent >= limit * NEARLY_SPENT ? 'paused' : 'running']: percent, queued: 100 - percent }
  const note = spent < limit ? `${write(limit - spent)} left` : 'all spent'
  return <Figure title={title} value={write(spent)} of={write(limit)} counts={counts} note={note} />
}
