import path from 'node:path'
import { messageOf } from '../../kernel/errors.ts'
import { isWithin, realPath } from '../paths.ts'
import type { GitCommand } from './command.ts'

/** The user's repository that a workspace lies in. */
export interface Repository {
  /** Git there, with the repository's config, for commands that look at no working file. */
  git: GitCommand
  /** The top of the checkout: the workspace, or a folder above it. */
  top: string
  /** Holds the checkout's index. */
  own: string
  /** Holds the objects and refs. */
  common: string
  /** By key, in lower case. */
  config: Map<string, string>
}

/** The repository, or the reason that there is none to use. */
export async function findRepository(command: GitCommand, root: string): Promise<Repository | string> {
  const quiet = command.with({ config: ['core.hooksPath=/dev/null', 'core.fsmonitor='] })
  let found: [string, string[]]
  try {
    found = await Promise.all([
      quiet.text(['rev-parse', '--show-toplevel', '--absolute-git-dir', '--git-common-dir']),
      quiet.records(['config', '--list', '-z']),
    ])
  } catch (error) {
    return /not a git repository/.test(messageOf(error)) ? 'it is not in a git repository' : messageOf(error)
  }
  const [top = '', own = '', common = ''] = found[0].split('\n').map((line) => realPath(path.resolve(root, line)))
  if (!isWithin(top, root)) return `its repository's files are in ${top}`

  const config = new Map(found[1].map(setting))
  const hooks = [...config.keys()].flatMap((key) => /^hook\..+(?=\.command$)/.exec(key) ?? [])
  const git = quiet.with({
    config: hooks.map((hook) => `${hook}.enabled=false`),
    env: { GIT_DIR: own, GIT_WORK_TREE: top },
  })
  const isIgnored = top !== root && (await git.ask(['check-ignore', root])) !== undefined
  return isIgnored ? `the repository in ${top} ignores it` : { git, top, own, common, config }
}

function setting(record: string): [string, string] {
  const [key = '', ...value] = Buffer.from(record, 'latin1').toString().split('\n')
  return [key, value.length ? value.join('\n') : 'true']
}
