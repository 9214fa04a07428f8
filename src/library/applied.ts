import { deliveryOf } from '../agent/worktree-fact.ts'
import type { RunRecord } from '../kernel/run-state.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import type { Context } from './context.ts'

const hasWorkLeft = ({ facts: { worktree } }: TaskRecord) => worktree?.ref && worktree.applied !== worktree.result

/** The tasks, with `worktree.applied` also for what a person has applied, which the log does not know of. */
export async function withApplied({ home }: Context, run: RunRecord, tasks: TaskRecord[]): Promise<TaskRecord[]> {
  if (!tasks.some(hasWorkLeft)) return tasks
  const { readReceipt } = await import('../workspace/git/receipts.ts')
  const where = { home, run: run.id, workspace: { root: run.settings.cwd } }
  return tasks.map((task) => {
    const { worktree } = task.facts
    const delivery = hasWorkLeft(task) && deliveryOf(task, undefined)
    if (!worktree || !delivery || readReceipt(where, delivery).applied !== delivery.to) return task
    return { ...task, facts: { ...task.facts, worktree: { ...worktree, applied: delivery.to } } }
  })
}

/** Whether a run has ended on a worker, with changes to its checkout that this machine has not applied. */
export async function isUnapplied(context: Context, run: RunRecord, [root]: TaskRecord[]): Promise<boolean> {
  if (!root || !run.settings.cluster || run.unfinished) return false
  return (await import('../cluster/results.ts')).hasUnappliedWork(context, run, root)
}
