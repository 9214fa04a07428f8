// Which calls changed files. That is what tells work, which is never redone, from an observation, which goes stale.
import type { Services } from '../agent/services.ts'
import type { Task } from '../kernel/task.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import type { Result } from './events.ts'

/**
 * Compares the task's folder before and after. It counts as changed until it is seen not to be, so a crash, a missing
 * git or a neighbour's change at the same moment can only cause an answer to be kept, never work to be repeated.
 */
export async function noticeChanges<T>(services: Services, task: Task, work: () => Promise<T>): Promise<T> {
  const { openGit } = await import('../workspace/git/index.ts')
  const look = () =>
    openGit(services)
      .then((git) => git.snapshot(services.workspace.at(task.scope).root))
      .catch(() => undefined)
  const before = await look()
  task.note({ changedFiles: true })
  try {
    return await work()
  } finally {
    if (before && before === (await look())) task.note({ changedFiles: false })
  }
}

export function changeBy({ run }: Task, child: TaskRecord): Result['changed'] {
  const { worktree } = child.facts
  if (worktree) return !worktree.files ? undefined : worktree.applied ? 'workspace' : 'worktree'
  return [child, ...run.tree.descendants(child.id)].some(({ facts }) => facts.changedFiles) ? 'workspace' : undefined
}
