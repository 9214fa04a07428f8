import { createHash } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { BatonError } from '../../kernel/errors.ts'
import type { Settings } from '../../kernel/settings.ts'
import { isWithin, randomName, realPath, textAt } from '../paths.ts'
import type { Workspace } from '../types.ts'
import { GitCommand } from './command.ts'
import { findRepository, type Repository } from './repository.ts'

/** Enough to find a run's own files without starting git. */
export interface RunInWorkspace {
  home: string
  run: string
  workspace: { root: string }
}

/** The part of a run's services that git needs. */
export interface GitOptions {
  run: string
  home: string
  env: NodeJS.ProcessEnv
  workspace: Workspace
  settings: Pick<Settings, 'limits' | 'sandbox'>
}

/** The shadow repository: a git folder of Baton's own beside the user's, in which one run takes and keeps snapshots. */
export interface Shadow extends GitOptions {
  /** Baton's own git folder for this workspace. */
  folder: string
  /** The repository's objects, or outside git Baton's own. */
  objects: string
  /** How many digits an object's id has. */
  idLength: number
  repository?: Repository
  /** Why there is no repository. */
  absence?: string
  /** Git in Baton's own folder. It reads nobody's config, so nothing can make it start a program. */
  git: GitCommand
  /** Git where the refs are. */
  refs: GitCommand
  /** Paths in the workspace that no snapshot or copy may hold, such as Baton's home. */
  hidden: string[]
  /** The tree of each commit that this process has made or looked at, by the commit's id. */
  trees: Map<string, string>
  /** Set where refs must reach other machines. It is awaited before any event names the commit. */
  onRef?: (name: string, commit: string) => Promise<void>
}

/** They outrank every `.gitattributes`: a snapshot holds a file's bytes, and no file is hidden from a diff. */
const ATTRIBUTES = '* -text -filter -ident !eol !working-tree-encoding !diff !merge\n'

/** Flushes to disk what git otherwise leaves to the system. The last is how git before 2.36 says it. */
export const DURABLE = ['core.fsync=loose-object,reference', 'core.fsyncMethod=batch', 'core.fsyncObjectFiles=true']

const OUTSIDE = 'outside git'

export const folderFor = (home: string, root: string, common = ''): string =>
  path.join(home, 'git', createHash('sha256').update(`${root}\0${common}`).digest('hex').slice(0, 16))

/** A file that exists once a run has used git on a workspace. */
export const runMark = (home: string, root: string, run: string): string =>
  path.join(folderFor(home, root), 'runs', run)

export async function openShadow(options: GitOptions): Promise<Shadow> {
  const { run, env, workspace, settings } = options
  const { root } = workspace
  if (!fs.existsSync(root)) throw new BatonError('unavailable', `The workspace ${root} is gone. Put it back to go on.`)
  const home = realPath(options.home)
  const command = GitCommand.find(env, {
    cwd: root,
    timeoutMs: settings.limits.gitTimeoutMs,
    scratchPath: () => scratchPath({ home, run, workspace }),
  })

  // An agent may run `git init`, and the run's earlier snapshots would not be in the new repository.
  const mark = runMark(home, root, run)
  const found =
    textAt(mark) === OUTSIDE ? 'it was not in a git repository when the run began' : await findRepository(command, root)
  const [repository, absence] = typeof found === 'string' ? [undefined, found] : [found, undefined]
  const folder = folderFor(home, root, repository?.common)
  const objects = path.join(repository?.common ?? folder, 'objects')
  layOut(folder, { HEAD: 'ref: refs/heads/none\n', config: configOf(repository), 'info/attributes': ATTRIBUTES })
  keep(mark, repository ? '' : OUTSIDE)

  const alone = {
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_COUNT: '0',
    GIT_ATTR_NOSYSTEM: '1',
  }
  const git = command.with({ cwd: folder, env: { ...alone, GIT_DIR: folder, GIT_OBJECT_DIRECTORY: objects } })
  const hidden = [home, ...workspace.at({}).unreadable()]
    .filter((file) => file !== root && isWithin(root, file))
    .map((file) => path.relative(root, file))
  const refs = (repository?.git ?? git).with({ config: DURABLE })
  const idLength = isSha256(repository) ? 64 : 40
  const given = { run, home, env, workspace, settings }
  return { ...given, folder, objects, idLength, repository, absence, git, refs, hidden, trees: new Map() }
}

const isSha256 = (repository?: Repository) => repository?.config.get('extensions.objectformat') === 'sha256'

/** The first lines of the config of a git folder that shares this repository's objects. */
export function formatOf(repository?: Repository): string {
  return `[extensions]\nobjectFormat = ${isSha256(repository) ? 'sha256' : 'sha1'}\n[core]\nrepositoryFormatVersion = 1\n`
}

function configOf(repository?: Repository): string {
  const inherited = (key: string, usual: boolean) =>
    `${key} = ${JSON.stringify(repository?.config.get(`core.${key}`) ?? `${usual}`)}`
  // Writing files side by side costs more in all, so it pays only with cores to spare.
  const workers = Math.min(8, Math.ceil(os.availableParallelism() / 2))
  const isMac = process.platform === 'darwin'
  return [
    formatOf(repository),
    ...[inherited('ignorecase', isMac), inherited('precomposeunicode', isMac), inherited('sharedrepository', false)],
    ...['excludesFile = /dev/null', 'attributesFile = /dev/null', 'quotePath = false', 'protectNTFS = false'],
    ...['logAllRefUpdates = false', 'bigFileThreshold = 32m', '[pack]', 'compression = 1'],
    ...['[user]', 'name = Baton', 'email = baton@localhost'],
    ...['[checkout]', `workers = ${workers}`, '[merge]', 'directoryRenames = false', ''],
  ].join('\n')
}

/** Makes a git folder by hand, since `git init` costs a process and copies the user's hooks. */
export function layOut(folder: string, files: Record<string, string>): void {
  for (const name of ['objects', 'refs']) fs.mkdirSync(path.join(folder, name), { recursive: true, mode: 0o700 })
  for (const [name, text] of Object.entries(files)) keep(path.join(folder, name), text)
}

/** Sees that a file holds this text. Other processes read it, so it appears whole. */
export function keep(file: string, text: string, { flush = false } = {}): void {
  if (textAt(file) === text) return
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 })
  const draft = `${file}-${randomName()}`
  fs.writeFileSync(draft, text, { flush })
  fs.renameSync(draft, file)
}

export const scratchFolder = ({ home, run, workspace }: RunInWorkspace): string =>
  path.join(folderFor(home, workspace.root), 'scratch', run)

/** A new name for something that one operation needs. `baton gc` removes what a crash leaves there. */
export function scratchPath(where: RunInWorkspace): string {
  const folder = scratchFolder(where)
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
  return path.join(folder, randomName())
}

/** Git on a folder's files, with an index that is not the user's. */
export const gitOn = ({ git }: Shadow, folder: string, index: string): GitCommand =>
  git.with({ cwd: folder, env: { GIT_WORK_TREE: folder, GIT_INDEX_FILE: index } })
