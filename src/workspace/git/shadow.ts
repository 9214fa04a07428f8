import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { BatonError } from '../../kernel/errors.ts'
import type { Settings } from '../../kernel/settings.ts'
import { isWithin, realPath, textAt } from '../paths.ts'
import type { Workspace } from '../types.ts'
import { GitCommand } from './command.ts'
import { configText, ensureFile, folderFor, IDENTITY, layOut, runMark, scratchPath } from './own-files.ts'
import { findRepository, type Repository } from './repository.ts'

/** The part of a run's services that git needs. */
export interface GitOptions {
  run: string
  home: string
  env: NodeJS.ProcessEnv
  workspace: Workspace
  settings: Pick<Settings, 'limits' | 'sandbox'>
  /** Given by a run that is at work, for which shells are kept ready until this is aborted. */
  closed?: AbortSignal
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
  /** Git in the repository that has the run's refs: the user's, or outside git this one. */
  refs: GitCommand
  /** Paths in the workspace that no snapshot or copy may hold, such as Baton's home. */
  hidden: string[]
  /** The tree of each commit that this process has made or looked at, by the commit's id. */
  trees: Map<string, string>
  /** The latest snapshot that is known to be on the disk. */
  flushed?: string
  /** Set on a cluster, where refs must reach other machines. It is awaited before any event names the commit. */
  onRef?: (name: string, commit: string) => Promise<void>
}

/** These outrank every `.gitattributes`: a snapshot holds a file's bytes, and no file is hidden from a diff. */
const ATTRIBUTES = '* -text -filter -ident !eol !working-tree-encoding !diff !merge\n'

/** Config that has git flush to disk what it otherwise leaves to the system. The last is for git before 2.36. */
export const DURABLE = ['core.fsync=loose-object,reference', 'core.fsyncMethod=batch', 'core.fsyncObjectFiles=true']

const OUTSIDE = 'outside git'

export async function openShadow(options: GitOptions): Promise<Shadow> {
  const { run, env, workspace, settings } = options
  const { root } = workspace
  if (!fs.existsSync(root)) throw new BatonError('unavailable', `The workspace ${root} is gone. Put it back to go on.`)
  const home = realPath(options.home)
  const given = { run, home, env, workspace, settings }
  const command = GitCommand.find(options, {
    cwd: root,
    timeoutMs: settings.limits.gitTimeoutMs,
    scratchPath: () => scratchPath(given),
  })

  // An agent may run `git init`, and the run's earlier snapshots would not be in the new repository.
  const mark = runMark(given)
  const found =
    textAt(mark) === OUTSIDE ? 'it was not in a git repository when the run began' : await findRepository(command, root)
  const [repository, absence] = typeof found === 'string' ? [undefined, found] : [found, undefined]
  const folder = folderFor(given, repository?.common)
  const objects = path.join(repository?.common ?? folder, 'objects')
  const idLength = repository?.config.get('extensions.objectformat') === 'sha256' ? 64 : 40
  const config = configText(idLength, settingsFor(repository))
  layOut(folder, { HEAD: 'ref: refs/heads/none\n', config, 'info/attributes': ATTRIBUTES })
  ensureFile(mark, repository ? '' : OUTSIDE)

  const withoutConfig = {
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_COUNT: '0',
    GIT_ATTR_NOSYSTEM: '1',
  }
  const git = command.with({ cwd: folder, env: { ...withoutConfig, GIT_DIR: folder, GIT_OBJECT_DIRECTORY: objects } })
  const hidden = [home, ...workspace.at({}).unreadable()]
    .filter((file) => file !== root && isWithin(root, file))
    .map((file) => path.relative(root, file))
  const refs = (repository?.git ?? git).with({ config: DURABLE })
  return { ...given, folder, objects, idLength, repository, absence, git, refs, hidden, trees: new Map() }
}

function settingsFor(repository?: Repository): string[] {
  const inherited = (key: string, usual: boolean) =>
    `${key} = ${JSON.stringify(repository?.config.get(`core.${key}`) ?? `${usual}`)}`
  // Writing files side by side costs more in all, so it pays only with cores to spare.
  const writers = Math.min(8, Math.ceil(os.availableParallelism() / 2))
  const isMac = process.platform === 'darwin'
  return [
    ...[inherited('ignorecase', isMac), inherited('precomposeunicode', isMac), inherited('sharedrepository', false)],
    ...['excludesFile = /dev/null', 'attributesFile = /dev/null', 'quotePath = false', 'protectNTFS = false'],
    ...['logAllRefUpdates = false', 'bigFileThreshold = 32m', '[pack]', 'compression = 1'],
    ...IDENTITY,
    ...['[checkout]', `workers = ${writers}`, '[merge]', 'directoryRenames = false'],
  ]
}

/** Where an object is until `git gc` packs it. */
export const looseObject = ({ objects }: Shadow, id: string): string => path.join(objects, id.slice(0, 2), id.slice(2))

/** Git on a folder's files, with an index that is not the user's. */
export const gitOn = ({ git }: Shadow, folder: string, index: string): GitCommand =>
  git.with({ cwd: folder, env: { GIT_WORK_TREE: folder, GIT_INDEX_FILE: index } })
