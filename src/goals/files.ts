// The goal's folder as snapshots. A snapshot's id is also its fingerprint.
import { lstatSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import path from 'node:path'
import type { Services } from '../agent/services.ts'
import { type Change, openGit } from '../workspace/git/index.ts'
import { baselineOf } from './record.ts'
import type { GoalTask } from './spec.ts'

const NAMED_IN_A_FOLDER = 5

/** What has been done since the goal started. A long diff is its two ends, and the path of the whole. */
export interface Work {
  changes: Change[]
  diff: string
}

export async function filesOf(task: GoalTask, services: Services) {
  const git = await openGit(services)
  const { root } = services.workspace.at(task.scope)
  const changedSinceStart = (tree: string) => git.changes(baselineOf(task).tree, tree)
  return {
    snapshot: () => git.snapshot(root),
    changes: git.changes,
    changedSinceStart,
    /** To be awaited before the log names a snapshot: it saves it from `git gc`, and lets it travel with the run. */
    keep: (tree: string) => git.pin(`${task.id}-${tree}`, tree),
    copy: (tree: string, name: string) => git.makeCopy(name, tree, root),
    removeCopy: git.removeCopy,

    async work(tree: string): Promise<Work> {
      const diff = services.workspace.preview(await git.diff(baselineOf(task).tree, tree))
      return { changes: await changedSinceStart(tree), diff }
    },

    /** Ignored files that were written since the start: an edit to a dependency shows in no diff. */
    async ignoredWrites(): Promise<string[]> {
      const written: string[] = []
      for (const top of await git.ignored(root)) {
        const names = await writtenSince(baselineOf(task).at, root, top)
        const more = names.length - NAMED_IN_A_FOLDER
        written.push(...names.slice(0, NAMED_IN_A_FOLDER), ...(more > 0 ? [`${more} more in ${top}`] : []))
      }
      return written
    },
  }
}

/** By the time of the last change to the inode, which a program cannot set back. */
async function writtenSince(time: number, root: string, name: string): Promise<string[]> {
  const file = path.join(root, name)
  const stats = lstatSync(file, { throwIfNoEntry: false })
  if (!stats?.isDirectory()) return stats && stats.ctimeMs > time ? [name] : []
  const written: string[][] = []
  for (const inner of await readdir(file).catch(() => []))
    written.push(await writtenSince(time, root, path.join(name, inner)))
  return written.flat()
}
