// Snapshots once they are taken: comparing them, and keeping them.
import path from 'node:path'
import { BatonError } from '../../kernel/errors.ts'
import { pathText, type RawPath } from './command.ts'
import { DURABLE, type Store } from './store.ts'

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

export async function changesBetween({ git }: Store, from: string, to: string): Promise<RawChange[]> {
  if (from === to) return []
  const records = await git.records(['diff-tree', '-r', '-z', '--name-status', '--end-of-options', from, to])
  return records.flatMap((raw, at) => {
    const letter = records[at - 1]
    const status = letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified'
    return at % 2 ? [{ raw, path: pathText(raw), status }] : []
  })
}

/** Longer than `maxBytes` if there was more. */
export function patchBetween(
  { git, settings, repository, workspace }: Store,
  from: string,
  to: string,
  options: DiffOptions,
): Promise<Buffer> {
  const { paths = [], binary, stat, maxBytes = settings.limits.diffBytes } = options
  const form = stat ? '--stat=120' : binary ? '--binary' : '--patch'
  const literal = git.with({ env: { GIT_LITERAL_PATHSPECS: '1' } })
  const below = binary && repository && path.relative(repository.top, workspace.root)
  // The lines that name a renamed file take no prefix.
  const naming = below ? [`--src-prefix=a/${below}/`, `--dst-prefix=b/${below}/`] : ['-M']
  return literal.bytes(['diff-tree', '-r', ...naming, form, '--end-of-options', from, to, '--', ...paths], { maxBytes })
}

/** The id of a commit or tree that the repository has, given by any name that git knows. */
export function lookUp({ refs }: Store, revision: string, type: 'commit' | 'tree'): Promise<string | undefined> {
  return refs.ask(['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{${type}}`])
}

/** What the workspace held at a commit of the user's, such as `HEAD~2`, or at a snapshot. */
export async function treeAt(store: Store, revision: string): Promise<string> {
  const isSnapshot = revision.length === store.idLength && (await lookUp(store, revision, 'tree')) === revision
  const commit = isSnapshot ? undefined : await lookUp(store, revision, 'commit')
  const tree = isSnapshot ? revision : commit && (await store.refs.ask(['rev-parse', `${commit}:./`]))
  if (!tree) throw new BatonError('not-found', `${JSON.stringify(revision)} is not a commit that has this workspace.`)
  return tree
}

export function commitOf({ git }: Store, tree: string, parents: string[], message: string): Promise<string> {
  const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])]
  return git.with({ config: DURABLE }).text(args, message.replaceAll('\0', ''))
}

/** The commit that a folder has checked out, if its snapshots cover what that commit does. */
export async function headOf(store: Store, worktree?: string): Promise<string | undefined> {
  if (worktree) return lookUp(store, `worktrees/${worktree}/HEAD`, 'commit')
  return store.repository?.top === store.workspace.root ? lookUp(store, 'HEAD', 'commit') : undefined
}

export const refOf = ({ run }: Store, name = ''): string => `refs/baton/${run}/${name}`

export async function setRef(store: Store, name: string, commit: string): Promise<string> {
  // First, since a commit that is on its ref counts as saved.
  await store.onRef?.(name, commit)
  await store.refs.text(['update-ref', '--no-deref', refOf(store, name), commit])
  return refOf(store, name)
}

/** The names of the run's refs. */
export async function pinnedNames(store: Store): Promise<string[]> {
  const names = await store.refs.text(['for-each-ref', '--format=%(refname:lstrip=3)', refOf(store)])
  return names.split('\n').filter(Boolean)
}

export async function unpin(store: Store, names: string[]): Promise<void> {
  const commands = names.map((name) => `delete ${refOf(store, name)}\n`)
  await store.refs.text(['update-ref', '--no-deref', '--stdin'], commands.join(''))
}
