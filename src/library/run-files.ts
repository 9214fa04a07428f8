import { deliveryOf } from '../agent/worktree-fact.ts'
import { readSnapshot } from '../kernel/replay.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import { type Delivery, isApplied } from '../workspace/git/apply.ts'
import { type Git, openGit } from '../workspace/git/index.ts'
import { createWorkspace } from '../workspace/index.ts'
import type { Context } from './context.ts'
import { findRun } from './inspect.ts'

/** A stored run's tasks and snapshots, for a process that need not own it. */
export interface RunFiles {
  tasks: Map<string, TaskRecord>
  /** It worked on the workers' files, and not in the workspace. */
  wasQueued: boolean
  git(): Promise<Git>
  parentOf(task: TaskRecord): TaskRecord | undefined
  /** A task's saved changes, bound for the workspace. */
  delivery(task: TaskRecord): Delivery | undefined
  /** Whether all that a task saved is in the workspace, or in the worktree that it was started from. */
  isApplied(task: TaskRecord): Promise<boolean>
}

export async function runFiles(context: Context, run: string): Promise<RunFiles> {
  const store = await context.store()
  const { record } = await findRun(store, run)
  const tasks = new Map(Array.from((await readSnapshot(store, run, record)).tasks, (task) => [task.id, task]))
  const away = record.settings.cluster && (await import('../cluster/results.ts'))
  const settings = away ? { ...record.settings, cwd: away.homeFolder(context, record.settings) } : record.settings
  const options = { run, home: context.home, env: context.env, settings }
  const workspace = createWorkspace(options)
  const git = () => openGit({ ...options, workspace })
  if (away) await away.showWork(context, await git(), settings, [...tasks.values()])
  const parentOf = ({ parent }: TaskRecord) => (parent === null ? undefined : tasks.get(parent))
  return {
    tasks,
    git,
    parentOf,
    wasQueued: away !== undefined,
    delivery: (task) => deliveryOf(task, parentOf(task)),
    async isApplied(task) {
      for (const into of new Set([undefined, parentOf(task)?.scope.tree])) {
        const delivery = deliveryOf(task, parentOf(task), into)
        if (!delivery || (await isApplied((await git()).shadow, delivery))) return true
      }
      return false
    },
  }
}
