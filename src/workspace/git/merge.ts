import fs from 'node:fs'
import { removeAll } from './checkout.ts'
import { pathText } from './command.ts'
import { scratchPath } from './own-files.ts'
import { gitOn, type Shadow } from './shadow.ts'

export type Merge = { tree: string } | { conflicts: string[] }

/** Merges three trees in a scratch folder, which gets only the files that change. `merge-tree` cannot before git 2.40. */
export async function merge(shadow: Shadow, base: string, ours: string, theirs: string): Promise<Merge> {
  const scratch = scratchPath(shadow)
  fs.mkdirSync(`${scratch}/files`, { recursive: true })
  const git = gitOn(shadow, `${scratch}/files`, `${scratch}/index`)
  try {
    await git.text(['read-tree', ours])
    try {
      await git.text(['merge-recursive', `${base}^{tree}`, '--', ours, `${theirs}^{tree}`])
    } catch (error) {
      const unmerged = await git.records(['ls-files', '-z', '--unmerged'])
      if (!unmerged.length) throw error
      return { conflicts: [...new Set(unmerged.map((entry) => pathText(entry.slice(entry.indexOf('\t') + 1))))] }
    }
    return { tree: await git.text(['write-tree']) }
  } finally {
    await removeAll(scratch)
  }
}
