// A run may have ten thousand tasks, nearly all of which a view only counts. A few columns beside each task's record let
// the database do that counting, so that the records need not be read.
import type { Crowded } from '../kernel/store.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import { tokensOf } from '../kernel/values.ts'
import { decodeTask, ordinalOf } from './rows.ts'

export function crowdColumns(task: TaskRecord) {
  return {
    n: ordinalOf(task.id),
    parent: task.parent === null ? null : ordinalOf(task.parent),
    likeness: likenessOf(task),
    tokens: tokensOf(task.usage),
    started: task.startedAt ?? null,
    ended: task.endedAt ?? null,
  }
}

/** The same for siblings that belong in one crowd, and null for a task that has something of its own to show. */
function likenessOf({ status, startedAt, replaced, facts }: TaskRecord): string | null {
  const isQuiet = status === 'completed' || (status === 'waiting' && startedAt === undefined)
  const isPlain = !replaced && Object.keys(facts).every((name) => name === 'phase')
  return isQuiet && isPlain ? JSON.stringify([status, facts.phase]) : null
}

export interface CrowdRow {
  record: string
  size: number
  tokens: number
  started: number | null
  ended: number | null
}

/** The query for `CrowdRow`s, in both databases. `run` is an expression for the run's key. */
export const crowdQuery = (tasks: string, run: string): string => `
  WITH crowds AS (
    SELECT min(n) AS first, CAST(count(*) AS int) AS size, sum(tokens) AS tokens, min(started) AS started, max(ended) AS ended
    FROM ${tasks} WHERE run = ${run}
    GROUP BY parent, likeness, CASE WHEN likeness IS NULL OR n IN (SELECT parent FROM ${tasks} WHERE run = ${run}) THEN n END
  )
  SELECT record, crowds.* FROM crowds CROSS JOIN ${tasks} WHERE run = ${run} AND n = first ORDER BY first`

export function decodeCrowds(rows: CrowdRow[]): Crowded[] | undefined {
  const all = rows.map(({ record, size, tokens, started, ended }) => {
    const task = decodeTask(record)
    const crowd = { size, tokens, startedAt: started ?? undefined, endedAt: ended ?? undefined }
    return task && (size > 1 ? { ...task, crowd } : task)
  })
  return all.every((task) => task !== undefined) ? all : undefined
}
