// The timeline: a band for each phase, in which tasks that overlap take different lanes.
import type {} from '../../../goals/facts.ts'
import type { TaskSummary } from '../../../library/summary.ts'
import type { Clock } from './clock.ts'
import { groupBy } from './states.ts'

export interface Bar {
  task: TaskSummary
  from: number
  to: number
}

export interface Band {
  title: string
  tasks: TaskSummary[]
  lanes: Bar[][]
}

export function bandsOf(all: TaskSummary[], clock: Clock): Band[] {
  const titles = new Map<string | null, string | undefined>()
  for (const { id, parent, kind, phase, goalRole } of all)
    titles.set(id, goalRole ?? (kind === 'workflow' ? undefined : phase) ?? titles.get(parent))
  const workers = all.filter(({ kind }) => kind !== 'workflow' && kind !== 'goal')
  const titleOf = ({ id, kind, parent }: TaskSummary) => titles.get(id) ?? (parent ? `${kind}s` : 'main agent')
  return Array.from(groupBy(workers, titleOf), ([title, tasks]) => ({ title, tasks, lanes: lanesOf(tasks, clock) }))
}

function lanesOf(tasks: TaskSummary[], clock: Clock): Bar[][] {
  const bars = tasks.flatMap((task) =>
    task.startedAt === undefined ? [] : { task, from: clock.at(task.startedAt), to: clock.at(task.endedAt) },
  )
  const lanes: Bar[][] = []
  const ends: number[] = []
  for (const bar of bars.sort((a, b) => a.from - b.from)) {
    const free = ends.findIndex((end) => end <= bar.from)
    const lane = free < 0 ? lanes.push([]) - 1 : free
    lanes[lane]?.push(bar)
    ends[lane] = bar.task.endedAt === undefined ? Number.POSITIVE_INFINITY : bar.to
  }
  return lanes
}
