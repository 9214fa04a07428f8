import type { Change } from '../workspace/git/index.ts'
import type { Context } from './context.ts'

export interface TaskDiff {
  /** The task's own worktree or, if it has none, those that `apply` with `all` would take. */
  worktrees: { task: string; label: string; base: string; ref?: string; applied: boolean; changes: Change[] }[]
  /** Binary files are only named. */
  patch: string
}

/** What became of one task's changes. */
export type Applied = { task: string; label: string } & (
  | { status: 'applied'; changes: Change[] }
  | { status: 'nothing-new' }
  | { status: 'conflict' | 'skipped'; message: string }
)

export interface CollectOptions {
  run?: string
  dryRun?: boolean
  /** Also removes the work of `run` that is not applied. */
  discard?: boolean
}

export interface Collected {
  /** Absolute paths. */
  folders: string[]
  refs: string[]
  /** What stays although its run has ended, by task or run. */
  kept: { id: string; reason: string }[]
}

export function worktreeMethods(context: Context) {
  const changes = () => import('./changes.ts')
  return {
    /** What a task changed in its worktree, so far if it is still working. `stat` gives a line for each file. */
    diff: async (task: string, options: { stat?: boolean } = {}): Promise<TaskDiff> =>
      (await changes()).diff(context, task, options),
    /** The same changes byte for byte, binary files included, as `git apply` takes them. */
    patch: async (task: string): Promise<Buffer> => (await changes()).patch(context, task),
    /**
     * Merges a task's changes into the workspace's files, and rejects as `conflict` if they do not merge. With `all`
     * it takes every completed task from that one down, each wholly or not at all, and a conflict is in the result.
     */
    apply: async (task: string, options: { all?: boolean } = {}): Promise<Applied[]> =>
      (await changes()).apply(context, task, options),
    /** Removes the trees, refs and output of runs that have ended, or of one. Work that is not applied stays. */
    gc: async (options: CollectOptions = {}): Promise<Collected> =>
      (await import('./collect.ts')).collect(context, options),
  }
}
