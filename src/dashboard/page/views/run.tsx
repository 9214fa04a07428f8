import { Empty, Pending, useTitle } from '../parts/layout.tsx'
import { hrefOfTask, route } from '../route.ts'
import { useRun } from '../use-run.ts'
import { RunHeader } from './header.tsx'
import { Overview } from './overview.tsx'
import { TaskPane } from './task.tsx'
import { TaskTree } from './tree.tsx'

/** The tree is beside the overview or a task. On a narrow screen they take turns. */
export function RunPage({ id }: { id: string }) {
  const { value: run, error } = useRun(id)
  const { task: chosen, tab } = route.value
  const task = chosen ? run?.tasks.find((each) => each.id === chosen) : undefined
  useTitle(chosen ?? id, run?.questions)
  if (!run) return <Pending what={id} error={error} />
  const listing = !chosen && tab === 'tasks'
  return (
    <div class="run" data-view={chosen ? 'task' : listing ? 'tree' : 'overview'}>
      <RunHeader run={run} error={error} />
      <nav class="tabs narrow-only" aria-label="Views">
        <a href={hrefOfTask()} aria-current={!listing && 'page'}>
          Overview
        </a>
        <a href={hrefOfTask(undefined, 'tasks')} aria-current={listing && 'page'}>
          Tasks
        </a>
      </nav>
      <div class="panes">
        <TaskTree run={run} />
        {task ? (
          <TaskPane key={task.id} run={run} task={task} />
        ) : chosen ? (
          <Empty title={`${id} has no task ${chosen}`}>
            <a href={hrefOfTask()}>Back to the overview</a>
          </Empty>
        ) : (
          <Overview run={run} />
        )}
      </div>
    </div>
  )
}
