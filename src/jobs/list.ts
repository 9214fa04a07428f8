import { BatonError } from '../kernel/errors.ts'
import type { Task } from '../kernel/task.ts'
import type { TaskRecord } from '../kernel/task-state.ts'

/** A task's status, with why it ended so or what it is doing. */
export function standing({ status, reason, activity }: TaskRecord): string {
  if (reason) return `${status} (${reason.code})`
  if (!activity || status === 'stopping') return status
  return activity.waiting ? `waiting for ${activity.text}` : `${status} (${JSON.stringify(activity.text)})`
}

export async function listTasks(task: Task, scope: 'children' | 'descendants' = 'children'): Promise<string> {
  const lines = []
  // One by one, so that the logs of a thousand tasks are never in memory together.
  for (const each of scope === 'children' ? task.children : task.run.tree.descendants(task.id)) {
    const under = each.parent === task.id ? '' : ` under ${each.parent}`
    const kind = each.service ? 'service' : each.kind
    lines.push(`${each.id} ${kind} ${JSON.stringify(each.label)}${under}: ${await checkedStanding(task, each.id)}`)
  }
  return lines.join('\n') || 'You have started no tasks.'
}

/** From its log, since a record that was stored beside a damaged log would say that all is well. */
async function checkedStanding({ run }: Task, id: string): Promise<string> {
  try {
    return await run.tree.use(id, ({ record }) => standing(record))
  } catch (error) {
    if (error instanceof BatonError && error.code === 'damaged') return `damaged (${error.message})`
    throw error
  }
}
