// A command may commit, and may not leave behind anything that git would later run outside the sandbox.

import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import {
  entryAt,
  findOwnProgram,
  isWithin,
  namesIn,
  orNothing,
  randomName,
  realPath,
  textAt,
  upFrom,
} from '../paths.ts'
import type { Site } from '../site.ts'

export interface Repository {
  /** The checkout's `.git`: a folder, or a file that points to `own`. */
  entry: string
  /** Holds this checkout's index and `HEAD`. */
  own: string
  /** Holds the objects, refs, hooks and config. It is `own`, except in a linked worktree. */
  common: string
}

/** A tree is a repository of its own or none: the one that its folder happens to lie in is not its to write. */
export function findRepository(site: Site, root: string): Repository | undefined {
  const isTree = root !== site.settings.cwd
  const entry = (isTree ? [root] : [...upFrom(root)]).map((folder) => path.join(folder, '.git')).find(entryAt)
  if (!entry) return undefined
  const stats = entryAt(entry)
  if (stats?.isDirectory()) return { entry, own: entry, common: entry }

  // A command could have written this file, so it opens only a folder that points back to it, or is older than the run.
  const own = stats?.isFile() && pointer(entry, /^gitdir: (.+)/)
  if (!own || isWithin(root, own)) return undefined
  if (pointer(path.join(own, 'config'), /^\s*worktree = "?([^"\n]+)/m) === path.dirname(entry)) {
    return { entry, own, common: own }
  }
  if (!isTree && stats && stats.ctimeMs < site.createdAt && isSeparate(own)) return { entry, own, common: own }
  const isLinked = path.basename(path.dirname(own)) === 'worktrees' && pointer(`${own}/gitdir`, /^(.+)/) === entry
  return isLinked ? { entry, own, common: path.dirname(path.dirname(own)) } : undefined
}

/** `--separate-git-dir` makes a git folder that names no checkout. This tells it from one that is some other's, or bare. */
function isSeparate(own: string): boolean {
  const config = textAt(path.join(own, 'config')) ?? ''
  return path.basename(own) !== '.git' && /^\s*bare = false/m.test(config) && !/^\s*worktree =/m.test(config)
}

function pointer(file: string, pattern: RegExp): string | undefined {
  const target = entryAt(file)?.isFile() && pattern.exec(textAt(file) ?? '')?.[1]
  return target ? realPath(path.resolve(path.dirname(file), target)) : undefined
}

export function repositoryRules({ entry, own, common }: Repository) {
  const inside = (folder: string, names: string[]) => names.map((name) => path.join(folder, name))
  return {
    // Even a commit in a linked worktree takes `packed-refs.lock`, at the top of the common folder.
    writable: [own, common],
    readOnly: [
      ...inside(common, ['config', 'config.worktree', 'commondir', 'hooks', 'modules', 'worktrees']),
      ...(own === common ? [] : inside(own, ['config.worktree', 'commondir', 'gitdir'])),
      // These are the main checkout's.
      ...(own === common ? [] : inside(common, ['index', 'HEAD'])),
      ...(own === entry ? [] : [entry]),
    ],
  }
}

/** Wherever git's config leads: its own files, those that it includes, and the hooks and what they link to. */
export function configuredPaths(root: string, env: NodeJS.ProcessEnv): { files: string[]; hookFolders: string[] } {
  const git = findOwnProgram('git', env)
  if (!git) return { files: [], hookFolders: [] }
  const ask = (...args: string[]) => spawnSync(git, args, { cwd: root, env, encoding: 'utf8' }).stdout ?? ''
  const [top = root, hooks] = ask('rev-parse', '--show-toplevel', '--git-path', 'hooks').split('\n').filter(Boolean)
  const from = (folder: string, file: string) =>
    path.resolve(
      folder,
      file.replace(/^~(?=\/)/, () => `${env.HOME}`),
    )

  const files = new Set<string>()
  const config = ask('config', '--list', '--show-origin', '-z')
  for (const [, origin = '', key = '', value = ''] of config.matchAll(/file:([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g)) {
    const file = from(top, origin)
    files.add(file)
    if (/^include(if\..*)?\.path$/.test(key)) files.add(from(path.dirname(file), value))
    if (key === 'core.fsmonitor' && value.includes('/')) files.add(from(top, value))
  }
  const hookFolders = hooks ? [from(root, hooks)] : []
  const linkedHooks = hookFolders
    .flatMap((folder) => namesIn(folder).map((name) => path.join(folder, name)))
    .filter((hook) => entryAt(hook)?.isSymbolicLink())
  return { files: [...files, ...linkedHooks], hookFolders }
}

/** Git takes hooks and config from wherever `commondir` points. This one points at its own folder. */
const OWN_COMMONDIR = './\n'

/** A mount protects only what exists, so this fills the names that git would trust if a command created them. */
export function holdOpenings(
  site: Site,
  { own, common }: Repository,
  hookFolders: string[],
  keepWritable: (paths: string[]) => string[],
): void {
  const folders = [path.join(common, 'hooks'), path.join(common, 'worktrees'), ...hookFolders]
  for (const folder of keepWritable(folders)) orNothing(() => fs.mkdirSync(folder, { recursive: true }))

  if (/^\s*worktreeConfig\b/im.test(textAt(path.join(common, 'config')) ?? '')) {
    for (const file of keepWritable([own, common].map((folder) => path.join(folder, 'config.worktree')))) {
      orNothing(() => fs.writeFileSync(file, '', { flag: 'wx' }))
    }
  }

  for (const file of keepWritable([path.join(common, 'commondir')])) {
    const text = textAt(file)
    if (text !== undefined && text !== OWN_COMMONDIR) continue
    site.watchdog.removeAtEnd(file)
    if (text !== undefined) continue
    // Git fails on an empty one, so it has to appear whole, also after a power loss.
    const draft = `${file}-${randomName()}`
    site.watchdog.removeAtEnd(draft)
    orNothing(() => {
      fs.writeFileSync(draft, OWN_COMMONDIR, { flag: 'wx', flush: true })
      fs.renameSync(draft, file)
    })
  }
}
