import path from 'node:path'
import { BatonError } from '../../kernel/errors.ts'
import type { Place } from '../types.ts'
import { foldersAbove } from './command.ts'
import { type Change, changesBetween, lookUp, type RawChange, treeOf, withoutRaw } from './history.ts'
import type { Git } from './index.ts'
import { withLock } from './locks.ts'
import { merge } from './merge.ts'
import { type Receipt, readReceipt, writeReceipt } from './receipts.ts'
import type { Shadow } from './shadow.ts'
import { Staging, statAt } from './staging.ts'
import { folderOf } from './worktree.ts'
import { inTheWay, type Rewrite, rewrite } from './write.ts'

const NAMED_CONFLICTS = 20

/** One task's changes, on their way into one folder. */
export interface Delivery {
  task: string
  /** Tells this work from all other work of the run. */
  key: string
  /** The commits between which the changes lie, as far as the log knows. */
  from: string
  to: string
  /** The tree that gets them; by default the workspace. */
  into?: string
}

/** Whether the folder has had all of these changes. */
export async function isApplied(shadow: Shadow, delivery: Delivery): Promise<boolean> {
  const { applied } = readReceipt(shadow, delivery)
  if (applied === delivery.to) return true
  const trees = await Promise.all([applied, delivery.to].map((commit) => treeOf(shadow, commit)))
  return trees[0] !== undefined && trees[0] === trees[1]
}

/**
 * Merges into the folder's working files what it has not had yet, and gives the files that changed. Rejects as
 * `conflict`, or as `denied` if `caller` may not write one of them, and has then changed nothing.
 */
export function applyDelivery(git: Git, delivery: Delivery, caller?: Place): Promise<Change[]> {
  const { shadow } = git
  const { task, to, into } = delivery
  const folder = folderOf(git, into)
  const record = (receipt: Receipt) => writeReceipt(shadow, delivery, receipt)

  async function apply(snapshot: () => Promise<string>): Promise<RawChange[]> {
    const from = await appliedSoFar(shadow, readReceipt(shadow, delivery), await snapshot())
    if (from !== to && !(await lookUp(shadow, to, 'commit')))
      throw new BatonError('not-found', `The work of ${task}, commit ${to}, is no longer in the repository.`)
    const theirs = await changesBetween(shadow, from, to)
    const changes = await folder.withIndex(async (command) => {
      if (!theirs.length) return []
      // What stands at the task's paths takes part in the merge even if it is ignored, so that it is never overwritten.
      const paths = new Set(theirs.flatMap(({ raw }) => [...foldersAbove(raw), raw]))
      const standing = [...paths].filter((raw) => statAt(folder.path, raw)?.isDirectory() === false)
      await new Staging(command, folder.path, shadow.idLength).stage(standing)
      const before = await command.text(['write-tree'])

      const merged = await merge(shadow, from, before, to)
      if ('conflicts' in merged) throw conflict(task, from, to, merged.conflicts)
      const after = merged.tree
      const plan = {
        git: command,
        folder: folder.path,
        before,
        after,
        changes: await changesBetween(shadow, before, after),
      }
      const blocked = inTheWay(plan)
      if (blocked.length) throw conflict(task, from, to, blocked)
      if (caller) permit(caller, plan)
      record({ applied: from, begun: { to, before, after } })
      await rewrite(plan)
      return plan.changes
    })
    record({ applied: to })
    return changes
  }

  const lock = path.join(shadow.folder, 'apply.lock')
  return folder.alone((snapshot) => withLock(lock, () => apply(snapshot))).then(withoutRaw)
}

/**
 * The commit up to which the folder has the changes. After a crash in the middle of a merge, the files tell whether they
 * were all written. If only some were, merging again writes the rest.
 */
async function appliedSoFar(shadow: Shadow, { applied, begun }: Receipt, now: string): Promise<string> {
  if (!begun || !(await lookUp(shadow, begun.after, 'tree'))) return applied
  const differing = new Set((await changesBetween(shadow, begun.after, now)).map(({ raw }) => raw))
  const planned = await changesBetween(shadow, begun.before, begun.after)
  return planned.some(({ raw }) => differing.has(raw)) ? applied : begun.to
}

/** A link is replaced and not written through, so the folder that holds it must be writable too. */
function permit(caller: Place, { folder, changes }: Rewrite): void {
  const files = changes.map((change) => path.join(folder, change.path))
  for (const file of new Set([...files, ...files.map((each) => path.dirname(each))])) caller.resolve(file, 'write')
}

function conflict(task: string, from: string, to: string, files: string[]): BatonError {
  const more = files.length > NAMED_CONFLICTS ? ` and ${files.length - NAMED_CONFLICTS} more` : ''
  return new BatonError(
    'conflict',
    `Nothing was applied: the changes of ${task} conflict in ${files.slice(0, NAMED_CONFLICTS).join(', ')}${more}. ` +
      `To merge them by hand, see: git diff ${from.slice(0, 12)} ${to.slice(0, 12)}`,
  )
}
