// Moving snapshots between machines that share no disk.
import path from 'node:path'
import { checkOut } from './checkout.ts'
import { refOf } from './history.ts'
import { adoptIgnores } from './ignores.ts'
import type { Git } from './index.ts'
import { configText, ensureFile, IDENTITY, layOut, scratchPath } from './own-files.ts'
import { gitOn, type Shadow } from './shadow.ts'
import { excluding, statAt } from './staging.ts'

/** Commits, by their names under the run's refs. */
export type Refs = Record<string, string>

const BRANCH = 'refs/heads/main'
/** So that the same files always make the same commit, and are stored once. */
const UNDATED = { GIT_AUTHOR_DATE: '2000-01-01T00:00:00Z', GIT_COMMITTER_DATE: '2000-01-01T00:00:00Z' }

/** About how much a snapshot of the workspace would hold, without reading a file, and the ignore rules from outside it. */
export async function survey(shadow: Shadow): Promise<{ bytes: number; ignores: string }> {
  const { root } = shadow.workspace
  const ignores = await adoptIgnores(shadow)
  const listing = ['ls-files', '-z', '--others', ...excluding(shadow.hidden)]
  const files = await gitOn(shadow, root, scratchPath(shadow)).records(listing)
  return { bytes: files.reduce((sum, raw) => sum + (statAt(root, raw)?.size ?? 0), 0), ignores }
}

/** A commit of the workspace, whose parent has the files of `HEAD` and no history, so that the two travel alone. */
export async function commitWorkspace(git: Git): Promise<string> {
  const { shadow } = git
  // In these clones a commit's files may be far more than the workspace, or not on this machine at all.
  const isPartial = [...(shadow.repository?.config.keys() ?? [])].some((key) =>
    /\.(promisor|sparsecheckout)$/.test(key),
  )
  const [files, committed] = await Promise.all([
    git.snapshot(),
    isPartial ? undefined : shadow.repository?.git.ask(['rev-parse', '--verify', 'HEAD:./']),
  ])
  const undated = shadow.git.with({ env: UNDATED })
  const head = await undated.text(['commit-tree', committed ?? files], 'The last commit before the run')
  return undated.text(['commit-tree', files, '-p', head], 'The workspace')
}

/** A pack of `commits`, for a machine that already has `known`. It is longer than `maxBytes` if it was cut short. */
export function pack({ git }: Shadow, commits: string[], known: string[], maxBytes: number): Promise<Buffer> {
  const input = Buffer.from([...commits, ...known.map((commit) => `^${commit}`), ''].join('\n'))
  // `--shallow` has it compare with known commits that are no ancestors.
  const args = ['pack-objects', '--quiet', '--revs', '--stdout', '--delta-base-offset', '--thin', '--shallow']
  // Within one snapshot, looking for similar files takes most of the time and finds few.
  return git.bytes(known.length ? args : [...args, '--window=0'], { input, maxBytes })
}

export async function unpack({ git }: Shadow, input: Buffer): Promise<void> {
  await git.bytes(['index-pack', '--stdin', '--fix-thin'], { input })
}

export async function missing({ git }: Shadow, commits: string[]): Promise<Set<string>> {
  const answers = await git.text(['cat-file', '--batch-check'], commits.join('\n'))
  return new Set(answers.match(/^\w+(?= missing$)/gm))
}

export async function readRefs(shadow: Shadow): Promise<Refs> {
  const lines = await shadow.refs.text(['for-each-ref', '--format=%(refname:lstrip=3) %(objectname)', refOf(shadow)])
  return Object.fromEntries(lines.split('\n').flatMap((line) => (line ? [line.split(' ')] : [])))
}

export async function writeRefs(shadow: Shadow, refs: Refs): Promise<void> {
  const updates = Object.entries(refs).map(([name, commit]) => `update ${refOf(shadow, name)}\0${commit}\0\0`)
  await shadow.refs.text(['update-ref', '--no-deref', '--stdin', '-z'], updates.join(''))
}

/** Makes an empty repository for commits with ids like this one. Only `ignores` and its own files say what it ignores. */
export function createRepository(root: string, commit: string, ignores: string): void {
  const config = configText(commit.length, ['excludesFile = /dev/null', ...IDENTITY])
  layOut(path.join(root, '.git'), { HEAD: `ref: ${BRANCH}\n`, config, 'info/exclude': ignores })
}

/** Gives a new repository a commit's files, with its parent checked out and the difference staged. */
export async function fillRepository(git: Git, commit: string): Promise<{ files?: string; head?: string }> {
  const own = path.join(git.shadow.workspace.root, '.git')
  const [described] = await Promise.all([
    git.shadow.git.text(['log', '-1', '--format=%T %P', commit]),
    checkOut(git.folder(), commit, own),
  ])
  const [files, head] = described.trim().split(' ')
  if (head) ensureFile(path.join(own, BRANCH), `${head}\n`)
  return { files, head }
}
