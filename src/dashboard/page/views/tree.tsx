import { useLayoutEffect, useMemo, useState } from 'preact/hooks'
import { tokensOf } from '../../../kernel/values.ts'
import { doingOf, stateOf } from '../../../library/states.ts'
import type { TaskSummary } from '../../../library/summary.ts'
import { compact, dollars, duration, excerpt } from '../../../library/words.ts'
import { type Clock, timeOf } from '../model/clock.ts'
import { countStates, hasChanges, isUnderWay } from '../model/states.ts'
import { pathTo, type Row, rowsOf } from '../model/tree.ts'
import { type Choices, Filter, useFilter } from '../parts/filter.tsx'
import { Empty } from '../parts/layout.tsx'
import { Icon, Mark, Meter } from '../parts/marks.tsx'
import { useCursor, Windowed } from '../parts/windowed.tsx'
import { go, hrefOfTask, route } from '../route.ts'
import type { RunView } from '../use-run.ts'

const CHOICES: Choices<TaskSummary> = {
  needs: { title: 'Needs you', test: (task) => stateOf(task) === 'asking' },
  failed: { title: 'Failed', test: (task) => stateOf(task) === 'failed' },
  active: { title: 'Active', test: isUnderWay },
  changes: { title: 'Changes', test: hasChanges },
}

const ROW_HEIGHT = matchMedia('(pointer: coarse)').matches ? 40 : 30

export function TaskTree({ run }: { run: RunView }) {
  const { task: chosen } = route.value
  const [folds, setFolds] = useState<Record<string, boolean>>({})
  const matches = useFilter(CHOICES, (task) => `${task.id} ${task.label} ${task.phase ?? ''} ${doingOf(task)}`)
  const rows = useMemo(() => rowsOf(run.tasks, folds, matches), [run.tasks, folds, matches])
  const fold = ({ id }: Row, open: boolean) => setFolds({ ...folds, [id]: open })
  const cursor = useCursor(rows, ({ id }) => id, {
    Enter: (row) => ('task' in row ? go(hrefOfTask(row.id)) : fold(row, !row.open)),
    ArrowRight: (row) => fold(row, true),
    ArrowLeft(row) {
      if (row.open) fold(row, false)
      else cursor.moveTo(rows.slice(0, rows.indexOf(row)).findLast(({ depth }) => depth < row.depth)?.id)
    },
  })
  useLayoutEffect(() => {
    if (!chosen) return
    setFolds({ ...folds, ...Object.fromEntries(pathTo(run.tasks, chosen).map((id) => [id, true])) })
    cursor.moveTo(chosen)
  }, [chosen])

  function rowOf(row: Row, index: number) {
    const { id, depth, open } = row
    const onClick = (event: MouseEvent) => {
      cursor.moveTo(id)
      if ('task' in row && !(event.target as Element).closest('.chevron')) return
      event.preventDefault()
      fold(row, !open)
    }
    const shared = {
      role: 'treeitem',
      'aria-level': depth + 1,
      'aria-expanded': open,
      'aria-selected': id === chosen,
      onClick,
    } as const
    const attributes = { ...shared, ...cursor.rowAttributes(index), style: { '--depth': depth } }
    const twist = <span class="twist">{open !== undefined && <Icon name="chevron" />}</span>
    return 'task' in row ? (
      <a key={id} class="task-row" href={hrefOfTask(id)} {...attributes}>
        {twist}
        <TaskCells task={row.task} clock={run.clock} />
      </a>
    ) : (
      <div key={id} class="task-row phase" {...attributes}>
        {twist}
        <PhaseCells {...row} />
      </div>
    )
  }

  return (
    <section class="tree" aria-label="Tasks">
      <Filter items={run.tasks} choices={CHOICES} what="tasks" />
      {!rows.length && <Empty title="No task matches" />}
      <Windowed
        items={rows}
        rowHeight={ROW_HEIGHT}
        row={rowOf}
        reveal={cursor.reveal}
        attributes={{ ...cursor.attributes, class: 'scroll', role: 'tree', 'aria-label': 'Tasks' }}
      />
    </section>
  )
}

function TaskCells({ task, clock }: { task: TaskSummary; clock: Clock }) {
  const { usage, label } = task
  const state = stateOf(task)
  const ms = timeOf(clock, task)
  const doing = excerpt(doingOf(task))
  const tokens = tokensOf(usage)
  return (
    <>
      <Mark state={state} />
      <span class="words" title={`${task.id}: ${label}\n${doing}`}>
        <bdi>{label}</bdi>
        <bdi class={`doing is-${state}`}>{doing}</bdi>
      </span>
      <span class="amount">{usage.costUsd === null ? tokens > 0 && compact(tokens) : dollars(usage.costUsd)}</span>
      <span class="amount">{ms !== undefined && duration(ms)}</span>
    </>
  )
}

function PhaseCells({ phase, tasks }: { phase: string; tasks: TaskSummary[] }) {
  const counts = useMemo(() => countStates(tasks), [tasks])
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0)
  return (
    <>
      <span class="words">
        <b>{phase}</b>
      </span>
      {total > 0 && <Meter counts={counts} />}
      <span class="amount">{total ? `${counts.completed ?? 0}/${total}` : 'to come'}</span>
    </>
  )
}
