// Which calls changed files. That is what tells work, which is never redone, from an observation, which goes stale.
import path from 'node:path'
import type { Services } from '../agent/services.ts'
import type { Task } from '../kernel/task.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import type { Result } from './events.ts'

/** A piece of work that may change files, while it lasts. */
export interface Change {
  /** The only file that it can change, if it has one. */
  file?: string
  /** Those of all the work that has overlapped it. */
  neighbours: Set<string | undefined>
}

/**
 * Compares the task's folder before and after, but for the files that neighbours wrote or edited meanwhile. It counts as
 * changed until it is seen not to be, so a crash, a missing git or a neighbour's command repeats no work.
 */
export async function noticeChanges<T>(
  services: Services,
  underWay: Set<Change>,
  task: Task,
  work: () => Promise<T>,
  onlyFile?: string,
): Promise<T> {
  const place = services.workspace.at(task.scope)
  if (place.mode === 'read-only' && !(await place.needsApproval())) return work()
  const own: Change = { file: onlyFile && path.resolve(place.cwd, onlyFile), neighbours: new Set() }
  for (const other of underWay) {
    other.neighbours.add(own.file)
    own.neighbours.add(other.file)
  }
  underWay.add(own)
  let isUnchanged: (() => Promise<boolean>) | undefined
  try {
    if (task.record.facts.changedFiles) return await work()
    const isOwn = (file: string) => file === own.file || !own.neighbours.has(file)
    isUnchanged = await watch(services, place.root, isOwn).catch(() => undefined)
    task.note({ changedFiles: true })
    return await work()
  } finally {
    if (await isUnchanged?.().catch(() => false)) task.note({ changedFiles: false })
    underWay.delete(own)
  }
}

/** Gives a check that no file which `counts` has changed since. */
async function watch(services: Services, root: string, counts: (file: string) => boolean) {
  const git = await (await import('../workspace/git/index.ts')).openGit(services)
  const before = await git.snapshot(root)
  return async () => {
    const after = await git.snapshot(root)
    return after === before || !(await git.changes(before, after)).some((each) => counts(path.join(root, each.path)))
  }
}

export function changeBy({ run }: Task, child: TaskRecord): Result['changed'] {
  const { worktree } = child.facts
  if (worktree) return !worktree.files ? undefined : worktree.applied ? 'workspace' : 'worktree'
  return [child, ...run.tree.descendants(child.id)].some(({ facts }) => facts.changedFiles) ? 'workspace' : undefined
}
