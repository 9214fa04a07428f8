// A command may commit, and may not leave behind anything that git would later run outside the sandbox.

import path from 'node:path'
import { entryAt, isWithin, pathsIn, realPath, textAt, upFrom } from '../paths.ts'
import type { Site } from '../site.ts'

export interface Repository {
  /** The checkout's `.git`: a folder, or a file that points to `own`. */
  entry: string
  /** Holds this checkout's index and `HEAD`. */
  own: string
  /** Holds the objects, refs, hooks and config. It is `own`, except in a linked worktree. */
  common: string
}

/** The `.git` that git would find from this folder. */
export const nearestGitEntry = (folder: string): string | undefined =>
  [...upFrom(folder)].map((each) => path.join(each, '.git')).find(entryAt)

/** The repository that a task working in `root` may commit to. */
export function findRepository(site: Site, root: string): Repository | undefined {
  // A tree may lie inside some other checkout, such as a home that is under git, and gets no right to that one.
  const isTree = root !== site.settings.cwd
  const entry = isTree ? path.join(root, '.git') : nearestGitEntry(root)
  const stats = entry && entryAt(entry)
  if (!stats) return undefined
  if (stats.isDirectory()) return { entry, own: entry, common: entry }

  // A command could have written this file. So it counts only if the folder that it names points back to this checkout,
  // or if it is older than the run.
  const own = gitFolderNamedIn(entry)
  if (!own || isWithin(root, own)) return undefined
  const isOlderThanRun = !isTree && stats.ctimeMs < site.createdAt
  if (configuredCheckout(own) === path.dirname(entry) || (isOlderThanRun && isSeparate(own)))
    return { entry, own, common: own }
  const isLinked = path.basename(path.dirname(own)) === 'worktrees' && pathIn(`${own}/gitdir`, /^(.+)/) === entry
  return isLinked ? { entry, own, common: path.dirname(path.dirname(own)) } : undefined
}

/** What stays read-only in the git folders, which are otherwise writable. */
export function guardedIn({ entry, own, common }: Repository): string[] {
  const shared = pathsIn(common, ['config', 'config.worktree', 'commondir', 'hooks', 'modules', 'worktrees'])
  if (own === entry) return shared
  if (own === common) return [...shared, entry]
  const mainCheckouts = pathsIn(common, ['index', 'HEAD'])
  return [...shared, entry, ...mainCheckouts, ...pathsIn(own, ['config.worktree', 'commondir', 'gitdir', 'modules'])]
}

/**
 * Whether the config overrules git's usual assumption, which is that the folder with the main `.git` holds the files.
 * `core.bare` says that no folder does, and `core.worktree` can name another.
 */
export function hasFilesElsewhere({ entry, own, common }: Repository): boolean {
  const main = own === common ? entry : path.join(path.dirname(common), '.git')
  if (main !== entry && main !== common && gitFolderNamedIn(main) !== common) return false
  const checkout = configuredCheckout(common)
  return checkout ? checkout !== path.dirname(main) : /^\s*bare\s*=\s*true/im.test(configText(common))
}

export const hasWorktreeConfig = ({ common }: Repository): boolean => /^\s*worktreeConfig\b/im.test(configText(common))

/** Whether `--separate-git-dir` made this git folder: it is not bare, and is no other checkout's. */
const isSeparate = (folder: string): boolean =>
  path.basename(folder) !== '.git' && /^\s*bare = false/m.test(configText(folder)) && !configuredCheckout(folder)

const configText = (folder: string) => textAt(path.join(folder, 'config')) ?? ''
const configuredCheckout = (folder: string) => pathIn(path.join(folder, 'config'), /^\s*worktree\s*=\s*"?([^"\r\n]+)/im)
const gitFolderNamedIn = (entry: string) => pathIn(entry, /^gitdir: (.+)/)

/** The real path that a file names, where the pattern's group matches. */
function pathIn(file: string, pattern: RegExp): string | undefined {
  const target = entryAt(file)?.isFile() && pattern.exec(textAt(file) ?? '')?.[1]
  return target ? realPath(path.resolve(path.dirname(file), target)) : undefined
}
