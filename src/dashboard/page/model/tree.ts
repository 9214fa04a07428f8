// The task tree as flat rows, which is what a list that draws only a window of itself needs.
import { type State, stateOf } from '../../../library/states.ts'
import type { TaskSummary } from '../../../library/summary.ts'
import { groupBy } from './states.ts'

/** Among more siblings than this, what needs a look comes first, and a phase that went well starts folded. */
const FEW = 12
const URGENCY: Partial<Record<State, number>> = {
  asking: 0,
  failed: 1,
  completed: 3,
  cancelled: 3,
  queued: 4,
  replaced: 5,
}

/** `open` is absent if nothing is under it. */
export type Row = { id: string; depth: number; open?: boolean } & (
  | { task: TaskSummary }
  | { phase: string; tasks: TaskSummary[] }
)

/** With `matches`, only those tasks and the way to them. `folds` holds what the person opened or closed. */
export function rowsOf(
  tasks: TaskSummary[],
  folds: Record<string, boolean>,
  matches?: (task: TaskSummary) => boolean,
): Row[] {
  const children = groupBy(tasks, (task) => task.parent ?? '')
  const wanted = new Set<string | null>()
  // A child comes after its parent, so one pass from the end finds every ancestor.
  if (matches)
    for (const task of tasks.toReversed())
      if (wanted.has(task.id) || matches(task)) wanted.add(task.id).add(task.parent)
  const shown = (group: TaskSummary[]) => (matches ? group.filter(({ id }) => wanted.has(id)) : group)
  const rows: Row[] = []

  function addTasks(group: TaskSummary[], depth: number): void {
    const urgency = (task: TaskSummary) => URGENCY[stateOf(task)] ?? 2
    for (const task of group.length > FEW ? group.toSorted((a, b) => urgency(a) - urgency(b)) : group) {
      const under = children.get(task.id) ?? []
      const announced = matches || task.status === 'completed' ? [] : (task.phases ?? [])
      const open = shown(under).length || announced.length ? (folds[task.id] ?? true) : undefined
      rows.push({ id: task.id, depth, open, task })
      if (open && task.kind === 'workflow') addPhases(task.id, announced, under, depth + 1)
      else if (open) addTasks(shown(under), depth + 1)
    }
  }

  function addPhases(workflow: string, announced: string[], under: TaskSummary[], depth: number): void {
    const phases = groupBy(under, (task) => task.phase ?? '')
    for (const phase of new Set([...phases.keys(), ...announced])) {
      const all = phases.get(phase) ?? []
      const group = shown(all)
      if (!phase) addTasks(group, depth)
      if (!phase || (matches && !group.length)) continue
      const id = `${workflow}/${phase}`
      const settled =
        !matches && phases.size > 1 && under.length > FEW && all.every((task) => stateOf(task) === 'completed')
      const open = group.length ? (folds[id] ?? !settled) : undefined
      rows.push({ id, depth, open, phase, tasks: all })
      if (open) addTasks(group, depth + 1)
    }
  }

  addTasks(shown(children.get('') ?? []), 0)
  return rows
}

/** The ids of the rows that must be open for a task's to show. */
export function pathTo(tasks: TaskSummary[], id?: string): string[] {
  const task = tasks.find((each) => each.id === id)
  return task?.parent ? [`${task.parent}/${task.phase}`, task.parent, ...pathTo(tasks, task.parent)] : []
}
