// Worktrees are git's own, so `git log` and `git commit` work in them. Baton believes nothing in their git folders.
import fs from 'node:fs'
import path from 'node:path'
import { BatonError } from '../../kernel/errors.ts'
import { randomName } from '../paths.ts'
import { checkOut, removeAll, removeFolder } from './checkout.ts'
import { pathText } from './command.ts'
import type { Folder } from './folder.ts'
import { commitOnHead, commitOver, headOf, lookUp, refOf, setRef } from './history.ts'
import type { Git } from './index.ts'
import { withLock } from './locks.ts'
import { ensureFile } from './own-files.ts'
import type { Repository } from './repository.ts'
import type { Shadow } from './shadow.ts'
import { statAt } from './staging.ts'

const PREFIX = 'wt-'

/** Random, because runs of the same id under different homes share a repository's refs. */
export const newWorktreeName = (): string => PREFIX + randomName()
export const isWorktreeName = (name: string): boolean => name.startsWith(PREFIX)

/** A tree by its name, or without one the workspace. */
export const folderOf = (git: Git, tree?: string): Folder => git.folder(tree && git.shadow.workspace.treePath(tree))

export function repositoryOf({ repository, absence, workspace }: Shadow): Repository {
  if (repository) return repository
  const remedy = 'Leave isolation out, or start a new run in a repository (`git init` makes one).'
  throw new BatonError('unsupported', `Git cannot be used in ${workspace.root}: ${absence}. ${remedy}`)
}

const starts = new WeakMap<Promise<string>, Promise<string>>()

/** A commit of the workspace or a worktree as it stands. Callers that share a snapshot share the commit. */
export function startingPoint(git: Git, tree?: string): Promise<string> {
  const { shadow } = git
  const snapshot = folderOf(git, tree).snapshot()
  const commit = async () => {
    const start = await commitOnHead(shadow, await snapshot, tree)
    // Only a ref travels to another machine. On this one, git keeps a commit for two weeks without a ref.
    if (shadow.onRef) await setRef(shadow, `start-${start}`, start)
    return start
  }
  const start = starts.get(snapshot) ?? commit()
  starts.set(snapshot, start)
  return start
}

/** Git fails if it reads one worktree's entry while another is being written or removed. */
const registering = <T>({ folder }: Shadow, work: () => Promise<T>) =>
  withLock(path.join(folder, 'worktrees.lock'), work)

const entryOf = (shadow: Shadow, name: string) => path.join(repositoryOf(shadow).common, 'worktrees', name)

/** Replaces whatever has that name. */
export async function addWorktree(git: Git, name: string, commit: string): Promise<void> {
  const { shadow } = git
  const folder = folderOf(git, name)
  await removeWorktree(git, name)
  fs.mkdirSync(path.dirname(folder.path), { recursive: true, mode: 0o700 })
  const add = ['worktree', 'add', '--quiet', '--no-checkout', '--detach', folder.path, commit]
  await registering(shadow, () => repositoryOf(shadow).git.text(add))
  await checkOut(folder, commit, entryOf(shadow, name))
}

/** A worktree and its entry name each other by absolute paths, and the repository or the home may have moved. */
export function relinkWorktree(git: Git, name: string): void {
  const folder = folderOf(git, name).path
  const entry = git.shadow.repository && entryOf(git.shadow, name)
  if (!entry || !fs.existsSync(entry) || !statAt(folder, '.git')?.isFile()) return
  ensureFile(path.join(folder, '.git'), `gitdir: ${entry}\n`)
  ensureFile(path.join(entry, 'gitdir'), `${path.join(folder, '.git')}\n`)
}

/** A commit of a worktree's files that descends from `tip`, and from whatever was committed in there. */
export async function commitWorktree(git: Git, name: string, tip: string, message: string): Promise<string> {
  const { shadow } = git
  const [files, head = tip] = await Promise.all([folderOf(git, name).snapshot(), headOf(shadow, name)])
  const parents = head === tip ? tip : await shadow.refs.text(['merge-base', '--independent', tip, head])
  return commitOver(shadow, files, parents.split('\n'), message)
}

/**
 * Puts a worktree's files on its ref, and gives the commit. `last` is the latest commit that the log has for it. If the
 * folder is gone, or is on another machine, the result is what the ref already has.
 */
export async function saveWorktree(git: Git, name: string, last: string, message: string): Promise<string> {
  const tip = (await lookUp(git.shadow, refOf(git.shadow, name), 'commit')) ?? last
  if (!fs.existsSync(folderOf(git, name).path)) return tip
  const saved = await commitWorktree(git, name, tip, message)
  if (saved !== tip) await setRef(git.shadow, name, saved)
  return saved
}

/** A folder in the worktree that is a repository of its own. Its files are in the commit, but its history is not. */
export async function nestedRepository(git: Git, name: string, commit: string): Promise<string | undefined> {
  const folders = await git.shadow.git.records(['ls-tree', '-r', '-d', '-z', '--name-only', commit])
  const found = folders.find((raw) => statAt(folderOf(git, name).path, `${raw}/.git`))
  return found && pathText(found)
}

/** By hand, because `git worktree remove` would run `git status` in there. */
export async function removeWorktree(git: Git, name: string): Promise<void> {
  await removeFolder(folderOf(git, name))
  const entry = entryOf(git.shadow, name)
  if (fs.existsSync(entry)) await registering(git.shadow, () => removeAll(entry))
}
