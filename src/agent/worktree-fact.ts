import type { TaskRecord } from '../kernel/task-state.ts'
import type { Delivery } from '../workspace/git/apply.ts'

/** A task's work in a folder of its own. It holds commit ids and no path, so it means the same on every machine. */
export interface Worktree {
  /** The commit that it started from. Its changes are those from here to `result`. */
  base: string
  /** Its files at its last ending. */
  result?: string
  /** Keeps `result` from git's garbage collection. Absent if there is nothing to keep. */
  ref?: string
  /** How many files differ between the two. */
  files?: number
  /** The `result` that a task has merged into the folder that this one was started from. */
  applied?: string
  /** The folder is ready, and may hold work that `result` does not. Without this, nothing in it counts. */
  open?: true
}

declare module '../kernel/events.ts' {
  interface Facts {
    worktree?: Worktree
    /** The task's `tree` is a throwaway copy of the snapshot `of`. Until it is `made`, nothing in that folder counts. */
    copy?: { of: string; made?: true }
  }
}

/** A task's saved changes, bound for the tree `into`. Nothing if it has saved none. */
export function deliveryOf(task: TaskRecord, parent: TaskRecord | undefined, into?: string): Delivery | undefined {
  const { base, result, applied } = task.facts.worktree ?? {}
  if (!base || !result) return undefined
  const from = (into === parent?.scope.tree && applied) || base
  return { task: task.id, key: `${task.scope.tree ?? task.id}-${base}`, from, to: result, into }
}
