// The goal's folder as snapshots. A snapshot's id is also its fingerprint.
import { lstatSync } from 'node:fs'
import { readdir, writeFile } from 'node:fs/promises'
import path from 'node:path'
import type { Services } from '../agent/services.ts'
import { type Change, openGit } from '../workspace/git/index.ts'
import { baselineOf } from './record.ts'
import type { GoalTask } from './spec.ts'

const NAMED_IN_A_FOLDER = 3
const NAMED_AT_THE_TOP = 12

/** What has been done since the goal started. */
export interface Work {
  changes: Change[]
  diff: string
  /** The snapshot at the start, for `git diff` in a verifier's copy. Absent outside git, where a copy has no git. */
  since?: string
}

export type Files = Awaited<ReturnType<typeof filesOf>>

export async function filesOf(task: GoalTask, services: Services) {
  const git = await openGit(services)
  const { root } = services.workspace.at(task.scope)
  const changedSinceStart = (tree: string) => git.changes(baselineOf(task).tree, tree)
  return {
    snapshot: () => git.snapshot(root),
    capture: () => git.folder(root).capture(),
    changes: git.changes,
    changedSinceStart,
    /** To be awaited before the log names a snapshot: it saves it from `git gc`, and lets it travel with the run. */
    pin: (tree: string) => git.pin(`${task.id}-${tree}`, tree),
    ignored: () => git.ignored(root),

    async work(tree: string): Promise<Work> {
      const start = baselineOf(task).tree
      const diff = await abridge(await git.diff(start, tree), `${task.id}-${tree}.diff`, services)
      return { changes: await changedSinceStart(tree), diff, since: git.shadow.repository && start }
    },

    /** Ignored files that were written since the start: an edit to a dependency shows in no diff. */
    async ignoredWrites(): Promise<string[]> {
      const written: string[] = []
      const since = Math.max(baselineOf(task).at, services.setUpAt ?? 0)
      for (const top of await git.ignored(root)) {
        const inner = await writtenIn(since, root, top)
        // Each inner folder gets its own line, so that a busy cache cannot crowd out one edited package.
        const lines = inner.flatMap(([name, files]) =>
          files.length > NAMED_IN_A_FOLDER ? `${files.length} files in ${name}` : files,
        )
        const more = lines.length - NAMED_AT_THE_TOP
        written.push(...lines.slice(0, NAMED_AT_THE_TOP), ...(more > 0 ? [`more in ${top}`] : []))
      }
      return written
    },
  }
}

/** Cuts a long diff down to its shortest files, since a cheat is short and a lock file would crowd out all else. */
async function abridge(diff: string, name: string, { settings, workspace }: Services): Promise<string> {
  let room = settings.limits.resultChars
  if (diff.length <= room) return diff
  const parts = diff.split(/(?<=\n)(?=diff --git )/)
  const shown = new Set<string>()
  for (const part of parts.toSorted((a, b) => a.length - b.length)) {
    room -= part.length
    if (room >= 0) shown.add(part)
  }
  const whole = workspace.outputPath(name)
  await writeFile(whole, diff)
  const note = `[The longest ${parts.length - shown.size} of ${parts.length} files are left out. The whole diff is in ${whole}]\n`
  return [note, ...parts.filter((part) => shown.has(part))].join('')
}

/** For each entry of a folder, the files whose inode changed after `time`, which a program cannot set back. */
async function writtenIn(time: number, root: string, name: string): Promise<[entry: string, files: string[]][]> {
  const stats = lstatSync(path.join(root, name), { throwIfNoEntry: false })
  if (!stats?.isDirectory()) return stats && stats.ctimeMs > time ? [[name, [name]]] : []
  const written: [string, string[]][] = []
  for (const inner of await readdir(path.join(root, name)).catch(() => [])) {
    const entry = path.join(name, inner)
    const files = (await writtenIn(time, root, entry)).flatMap(([, files]) => files)
    if (files.length) written.push([entry, files])
  }
  return written
}
