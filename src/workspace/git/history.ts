// Snapshots once they are taken: comparing them, and keeping them.
import path from 'node:path'
import { BatonError } from '../../kernel/errors.ts'
import { pathText, type RawPath } from './command.ts'
import { flushSnapshot } from './flush.ts'
import { DURABLE, type Shadow } from './shadow.ts'

export interface Change {
  /** Relative to the workspace. */
  path: string
  /** A renamed file is one deleted and one added. */
  status: 'added' | 'modified' | 'deleted'
}

export interface RawChange extends Change {
  raw: RawPath
}

export interface DiffOptions {
  /** Only these files and folders, taken literally. */
  paths?: string[]
  /** As `git apply` takes it: with binary files' content, and paths from the top of the repository. */
  binary?: boolean
  /** A line for each file, in place of the patch. */
  stat?: boolean
  /** By default `limits.diffBytes`. */
  maxBytes?: number
}

export const withoutRaw = (changes: RawChange[]): Change[] => changes.map(({ path, status }) => ({ path, status }))

export async function changesBetween({ git }: Shadow, from: string, to: string): Promise<RawChange[]> {
  if (from === to) return []
  const records = await git.records(['diff-tree', '-r', '-z', '--name-status', '--end-of-options', from, to])
  return records.flatMap((raw, at) => {
    const letter = records[at - 1]
    const status = letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified'
    return at % 2 ? [{ raw, path: pathText(raw), status }] : []
  })
}

/** A patch, which is longer than `maxBytes` if it was cut short. */
export function patchBetween(
  { git, settings, repository, workspace }: Shadow,
  from: string,
  to: string,
  options: DiffOptions,
): Promise<Buffer> {
  const { paths = [], binary, stat, maxBytes = settings.limits.diffBytes } = options
  const form = stat ? '--stat=120' : binary ? '--binary' : '--patch'
  const literal = git.with({ env: { GIT_LITERAL_PATHSPECS: '1' } })
  const below = binary && repository && path.relative(repository.top, workspace.root)
  // Git puts no prefix on the lines that name a renamed file, so with a prefix renames are not looked for.
  const naming = below ? [`--src-prefix=a/${below}/`, `--dst-prefix=b/${below}/`] : ['-M']
  return literal.bytes(['diff-tree', '-r', ...naming, form, '--end-of-options', from, to, '--', ...paths], { maxBytes })
}

/** The id of a commit or tree that the repository has, given by any name that git knows. */
export function lookUp({ refs }: Shadow, revision: string, type: 'commit' | 'tree'): Promise<string | undefined> {
  return refs.ask(['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{${type}}`])
}

/** What the workspace held at a commit of the user's, such as `HEAD~2`, or at a snapshot. */
export async function treeAt(shadow: Shadow, revision: string): Promise<string> {
  const isSnapshot = revision.length === shadow.idLength && (await lookUp(shadow, revision, 'tree')) === revision
  const commit = isSnapshot ? undefined : await lookUp(shadow, revision, 'commit')
  const tree = isSnapshot ? revision : commit && (await shadow.refs.ask(['rev-parse', `${commit}:./`]))
  if (!tree)
    throw new BatonError(
      'not-found',
      `${JSON.stringify(revision)} names no commit that contains the workspace. Check the name, and that the folder is committed to a git repository.`,
    )
  return tree
}

/** The files of a commit, given by its id. They never change, so git is asked only once. */
export async function treeOf(shadow: Shadow, commit: string): Promise<string | undefined> {
  const tree = shadow.trees.get(commit) ?? (await lookUp(shadow, commit, 'tree'))
  if (tree) shadow.trees.set(commit, tree)
  return tree
}

export async function commitOf(
  { git, trees }: Shadow,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])]
  const commit = await git.with({ config: DURABLE }).text(args, message.replaceAll('\0', ''))
  trees.set(commit, tree)
  return commit
}

/** A new commit, unless it would have one parent and the same files as that parent, which then serves. */
export async function commitOver(shadow: Shadow, tree: string, parents: string[], message: string): Promise<string> {
  const [only] = parents.length === 1 ? parents : []
  return only && (await treeOf(shadow, only)) === tree ? only : commitOf(shadow, tree, parents, message)
}

/** A commit of a snapshot on top of what its folder has checked out: the workspace, or the worktree of this name. */
export async function commitOnHead(shadow: Shadow, snapshot: string, worktree?: string): Promise<string> {
  const [head] = await Promise.all([headOf(shadow, worktree), flushSnapshot(shadow, snapshot)])
  return commitOver(shadow, snapshot, head ? [head] : [], 'Uncommitted changes')
}

/** The commit that a folder has checked out. A workspace below the repository's top has none: it holds only a part. */
export async function headOf(shadow: Shadow, worktree?: string): Promise<string | undefined> {
  if (worktree) return lookUp(shadow, `worktrees/${worktree}/HEAD`, 'commit')
  return shadow.repository?.top === shadow.workspace.root ? lookUp(shadow, 'HEAD', 'commit') : undefined
}

export const refOf = ({ run }: Shadow, name = ''): string => `refs/baton/${run}/${name}`

export async function setRef(shadow: Shadow, name: string, commit: string): Promise<string> {
  // A commit that is on its ref counts as saved, so it must have reached the other machines before that.
  await shadow.onRef?.(name, commit)
  await shadow.refs.text(['update-ref', '--no-deref', refOf(shadow, name), commit])
  return refOf(shadow, name)
}

export async function pin(shadow: Shadow, name: string, snapshot: string): Promise<string> {
  const [commit] = await Promise.all([
    commitOf(shadow, snapshot, [], `Snapshot ${name}`),
    flushSnapshot(shadow, snapshot),
  ])
  return setRef(shadow, name, commit)
}

export async function unpin(shadow: Shadow, names: string[]): Promise<void> {
  const commands = names.map((name) => `delete ${refOf(shadow, name)}\n`)
  await shadow.refs.text(['update-ref', '--no-deref', '--stdin'], commands.join(''))
}
