// Bubblewrap protects a path with a mount, and a mount needs something to cover. So the names that git would obey if
// a command created them are filled first. macOS refuses writes by name, and needs none of this.

import fs from 'node:fs'
import path from 'node:path'
import { entryAt, isWithin, orNothing, pathsIn, randomName, realPath, textAt } from '../paths.ts'
import type { Site } from '../site.ts'
import type { Configured } from './git-config.ts'
import { hasFilesElsewhere, hasWorktreeConfig, type Repository } from './repository.ts'

/** Makes empty folders and config files. They mean the same to git as missing ones, so they can stay. */
export function fillMissing(repository: Repository, configured: Configured, isWritable: (file: string) => boolean) {
  const { entry, own, common } = repository
  const open = (files: string[]) =>
    files
      .filter((file) => !fs.existsSync(file))
      .map((file) => realPath(file))
      .filter(isWritable)
  const makeFolder = (folder: string) => orNothing(() => fs.mkdirSync(folder, { recursive: true }))

  const modules = entryAt(path.join(path.dirname(entry), '.gitmodules')) ? [path.join(own, 'modules')] : []
  open([...pathsIn(common, ['hooks', 'worktrees']), ...modules, ...configured.hookFolders]).forEach(makeFolder)

  const perWorktree = hasWorktreeConfig(repository) ? [own, common].map((each) => `${each}/config.worktree`) : []
  for (const file of open([...perWorktree, ...configured.configs])) {
    makeFolder(path.dirname(file))
    orNothing(() => fs.writeFileSync(file, '', { flag: 'wx' }))
  }
}

/** Git takes hooks and config from wherever `commondir` points. This one points at its own folder. */
const OWN_COMMONDIR = './\n'

/**
 * Sees that the git folder has a `commondir` until the run ends, and says whether it has.
 *
 * No layout of mounts can do without it. Git changes the index and `HEAD` by creating a lock file beside them and
 * renaming it, so a command that commits must be able to create files in the real git folder, under any name. With a
 * private copy of that folder, the command and the user's own git would not see each other's locks, index or `HEAD`.
 */
export function holdCommondir(site: Site, repository: Repository, flock: string): boolean {
  const file = path.join(repository.common, 'commondir')
  // One that is not Baton's is covered like any other file, and is not Baton's to remove.
  if ((textAt(file) ?? OWN_COMMONDIR) !== OWN_COMMONDIR) return true
  // Git ignores `core.bare` and `core.worktree` in a folder that has a `commondir`.
  if (hasFilesElsewhere(repository)) return false
  // A repository inside a tree is the run's own, and is removed whole.
  if (!isWithin(site.trees, file) && !site.watchdog.share(file, flock)) return false
  if (entryAt(file)) return true

  // Git fails on an empty one, so it has to appear whole, also after a power loss.
  const draft = `${file}-${randomName()}`
  site.watchdog.withDraft(draft, () => {
    orNothing(() => {
      fs.writeFileSync(draft, OWN_COMMONDIR, { flag: 'wx', flush: true })
      fs.renameSync(draft, file)
    })
    orNothing(() => fs.unlinkSync(draft))
  })
  return Boolean(entryAt(file))
}

/** The folders that a linked worktree's commit writes in, for when the git folder itself has to be read-only. */
export function foldersForCommits({ common }: Repository): string[] {
  orNothing(() => fs.mkdirSync(path.join(common, 'logs')))
  return pathsIn(common, ['objects', 'refs', 'reftable', 'logs', 'lfs', 'rr-cache'])
}
