// What needs a person, and what is stuck and why. Each comes with the command that mends it.

import { useMemo } from 'preact/hooks'
import { hasEnded } from '../../../kernel/values.ts'
import { stateOf } from '../../../library/states.ts'
import { isLive, type TaskSummary } from '../../../library/summary.ts'
import { excerpt, plural } from '../../../library/words.ts'
import { groupBy } from '../model/states.ts'
import { Action } from '../parts/action.tsx'
import { Callout } from '../parts/callout.tsx'
import { Few, TaskLink } from '../parts/layout.tsx'
import type { RunView } from '../use-run.ts'
import { Questions } from './question.tsx'
import { Halt, resume } from './resume.tsx'

export function Attention({ run }: { run: RunView }) {
  const { failed, stuck } = useMemo(() => troubleIn(run.tasks), [run.tasks])
  const retry = run.kind === 'workflow' && !isLive(run.status) && (
    <Action act={() => resume(run, { retryFailed: true })} primary={hasEnded(run.status)}>
      Retry failed
    </Action>
  )
  return (
    <div class="attention">
      <Questions run={run} tasks={run.tasks} />
      <Halt run={run} />
      {failed.length > 0 && (
        <Callout state="failed" title={`${plural(failed.length, 'task')} failed`} actions={retry}>
          <Causes tasks={failed} causeOf={({ reason }) => reason?.message ?? ''} />
        </Callout>
      )}
      {stuck.length > 0 && (
        <Callout state="waiting" title={`${plural(stuck.length, 'task')} held up`}>
          <Causes tasks={stuck} causeOf={({ activity }) => `Waiting for ${activity}`} />
        </Callout>
      )}
    </div>
  )
}

/** A task that waits for a slot, a worker, a message or its own children is not stuck. */
function troubleIn(tasks: TaskSummary[]) {
  const busyParents = new Set(tasks.filter(({ status }) => !hasEnded(status)).map(({ parent }) => parent))
  const isStuck = (task: TaskSummary) =>
    stateOf(task) === 'waiting' &&
    !busyParents.has(task.id) &&
    !['a slot', 'a worker', 'a message'].includes(task.activity ?? '')
  return { failed: tasks.filter((task) => task.parent && stateOf(task) === 'failed'), stuck: tasks.filter(isStuck) }
}

/** Causes that differ only in how long the wait is are one, and the commonest comes first. */
function Causes({ tasks, causeOf }: { tasks: TaskSummary[]; causeOf(task: TaskSummary): string }) {
  const groups = [...groupBy(tasks, (task) => causeOf(task).replace(/ \(next try .*/, ''))]
  return (
    <Few
      items={groups.sort(([, a], [, b]) => b.length - a.length)}
      first={3}
      each={([key, group]) => (
        <div key={key} class="cause">
          <p>{group[0] && excerpt(causeOf(group[0]))}</p>
          <p class="links">
            <Few items={group} first={3} each={(task) => <TaskLink key={task.id} task={task} />} />
          </p>
        </div>
      )}
    />
  )
}
