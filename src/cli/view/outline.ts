// Which of a run's tasks get a row, when there may be thousands of tasks and twenty rows.

import { hasEnded } from '../../kernel/values.ts'
import { isQueued } from '../../library/states.ts'
import type { TaskSummary } from '../../library/summary.ts'

export type Row = { depth: number } & (
  | { type: 'task'; task: TaskSummary }
  | { type: 'phase'; title: string; tasks: TaskSummary[] }
  /** Tasks that are only counted. */
  | { type: 'rest'; tasks: TaskSummary[] }
)

/** The children of one task that are in one phase. Only a workflow's have a title. */
interface Group {
  title?: string
  tasks: TaskSummary[]
}

/** The tree under the root, in at most `room` rows: all of it if it fits, else what most deserves a person's eye. */
export function outline(all: readonly TaskSummary[], room: number): Row[] {
  const [root] = all
  if (!root) return []
  const tasks = all.filter((task) => task !== root && !task.replaced)
  const parents = new Set(all.map(({ parent }) => parent))
  // Most tasks head nothing, and are never looked up.
  const byId = new Map(all.filter(({ id, phases }) => phases || parents.has(id)).map((task) => [task.id, task]))
  const groups = groupsByParent(tasks, byId)

  function rowsUnder(parent: TaskSummary, depth: number, shown: Set<TaskSummary>): Row[] {
    const own = groups.get(parent.id) ?? []
    const isPast = ({ tasks }: Group) =>
      tasks.length && tasks.every((task) => hasEnded(task.status) && !shown.has(task))
    const past = own.filter(isPast).slice(0, Math.max(0, own.length - Math.ceil(room / 2)))
    const folded: Row[] = past.length ? [{ type: 'rest', depth, tasks: past.flatMap(({ tasks }) => tasks) }] : []
    const rowsOf = ({ title, tasks }: Group): Row[] => {
      const inner = title === undefined ? depth : depth + 1
      const rows = tasks
        .filter((task) => shown.has(task))
        .flatMap((task): Row[] => [{ type: 'task', depth: inner, task }, ...rowsUnder(task, inner + 1, shown)])
      // A phase's own row counts what it has completed.
      const rest = tasks.filter((task) => !shown.has(task) && (title === undefined || task.status !== 'completed'))
      if (rest.length) rows.push({ type: 'rest', depth: inner, tasks: rest })
      return title === undefined ? rows : [{ type: 'phase', depth, title, tasks }, ...rows]
    }
    return [...folded, ...own.filter((group) => !past.includes(group)).flatMap(rowsOf)]
  }

  function rowsWith(chosen: readonly TaskSummary[]): Row[] {
    const shown = new Set<TaskSummary>()
    for (let task of chosen as (TaskSummary | undefined)[])
      for (; task && !shown.has(task); task = byId.get(task.parent ?? '')) shown.add(task)
    return rowsUnder(root as TaskSummary, 0, shown)
  }

  const whole = tasks.length <= room && !tasks.some(({ crowd }) => crowd) ? rowsWith(tasks) : undefined
  if (whole && whole.length <= room) return whole
  const chosen = byUrgency(tasks, room).slice(0, room)
  for (;;) {
    const rows = rowsWith(chosen)
    if (rows.length <= room || !chosen.length) return rows.slice(0, room)
    chosen.splice(-Math.ceil((rows.length - room) / 2))
  }
}

/** Questions, some failures, the work in hand, and then the other failures. What is done or queued is only counted. */
function byUrgency(tasks: readonly TaskSummary[], room: number): TaskSummary[] {
  const failed = tasks.filter(({ status }) => status === 'failed')
  const open = tasks.filter((task) => !hasEnded(task.status) && !isQueued(task))
  const first = failed.splice(0, Math.ceil(room / 4))
  const asking = open.filter(({ questions }) => questions?.length)
  return [...asking, ...first, ...open.filter(({ questions }) => !questions?.length), ...failed]
}

function groupsByParent(tasks: readonly TaskSummary[], byId: Map<string, TaskSummary>): Map<string, Group[]> {
  const byParent = new Map<string, Map<string | undefined, TaskSummary[]>>()
  for (const { id, phases } of byId.values()) if (phases) byParent.set(id, new Map(phases.map((title) => [title, []])))
  for (const task of tasks) {
    const parent = task.parent ?? ''
    const title = byId.get(parent)?.kind === 'workflow' ? (task.phase ?? 'Tasks') : undefined
    const titles = byParent.get(parent) ?? new Map<string | undefined, TaskSummary[]>()
    const group = titles.get(title)
    if (group) group.push(task)
    else byParent.set(parent, titles.set(title, [task]))
  }
  const groupsOf = (id: string, titles: Map<string | undefined, TaskSummary[]>): Group[] => {
    const over = hasEnded(byId.get(id)?.status ?? 'running')
    return Array.from(titles, ([title, tasks]) => ({ title, tasks })).filter(({ tasks }) => tasks.length || !over)
  }
  return new Map(Array.from(byParent, ([id, titles]) => [id, groupsOf(id, titles)]))
}
