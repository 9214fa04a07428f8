// A file that a checkout tracks belongs in a snapshot even if a rule ignores it. Only the names in a checkout's index
// are believed: its flags and hashes are an agent's to forge.
import path from 'node:path'
import { entryAt, textAt } from '../paths.ts'
import { foldersAbove, pathText, type RawPath } from './command.ts'
import { gitOn, type Shadow } from './shadow.ts'
import { type Staging, statAt } from './staging.ts'

const IGNORED = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']

/** The index that git would use in this folder. */
export function checkoutIndex({ workspace, repository }: Shadow, folder: string): string {
  if (repository && folder === workspace.root) return path.join(repository.own, 'index')
  const entry = path.join(folder, '.git')
  const pointer = entryAt(entry)?.isFile() ? /^gitdir: (.+)/.exec(textAt(entry) ?? '')?.[1] : undefined
  return path.resolve(folder, pointer ?? entry, 'index')
}

/** Reads a checkout's index, and nothing else of its git folder. One that cannot be read tracks nothing. */
async function listed(shadow: Shadow, folder: string, args: string[]): Promise<RawPath[]> {
  if (shadow.repository && folder === shadow.workspace.root) return shadow.repository.git.records(args)
  const index = checkoutIndex(shadow, folder)
  if (!entryAt(index)?.isFile()) return []
  return gitOn(shadow, folder, index)
    .records(args)
    .catch(() => [])
}

/** Stages the ignored files that a checkout tracks, and gives their paths. Other ignored files leave the index. */
export async function settleIgnored(shadow: Shadow, staging: Staging): Promise<RawPath[]> {
  const { git, folder, nested } = staging
  const [held, own] = await Promise.all([git.records(IGNORED), listed(shadow, folder, IGNORED)])
  const tracked = new Set(own)
  const holding = [...new Set(held.flatMap(foldersAbove))].filter((above) => statAt(folder, `${above}/.git`))
  for (const above of new Set([...holding, ...nested]))
    for (const raw of await listed(shadow, path.join(folder, pathText(above)), ['ls-files', '-z']))
      tracked.add(`${above}/${raw}`)

  const isHeld = new Set(held)
  await staging.stage([...tracked].filter((raw) => !isHeld.has(raw) && statAt(folder, raw)))
  // In a worktree, a file that left the snapshot would be deleted from the user's folder by `apply`.
  if (folder === shadow.workspace.root) await staging.remove(held.filter((raw) => !tracked.has(raw)))
  return [...new Set([...own, ...held.filter((raw) => tracked.has(raw))])]
}
