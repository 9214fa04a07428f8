// A throwaway copy of a snapshot, in which tests can run.
import fs from 'node:fs'
import path from 'node:path'
import { entryAt, isWithin, namesIn, orNothing, textAt } from '../paths.ts'
import { checkOut, removeFolder } from './checkout.ts'
import { pathText } from './command.ts'
import type { Folder } from './folder.ts'
import { commitOnHead } from './history.ts'
import { configText, layOut } from './own-files.ts'
import type { Shadow } from './shadow.ts'
import { excluding } from './staging.ts'

/** What a folder's snapshot leaves out. A folder that is left out whole is one path, which ends in a slash. */
export async function ignoredIn(shadow: Shadow, folder: Folder): Promise<string[]> {
  await folder.snapshot()
  const args = ['ls-files', '-z', '--others', '--ignored', '--directory', ...excluding(shadow.hidden)]
  const paths = (await folder.alone(() => folder.withIndex((git) => git.records(args)))).map(pathText)
  const listed = new Set(paths)
  return paths.filter(
    (file) => !listed.has(`${path.dirname(file)}/`) && !shadow.hidden.includes(file.replace(/\/$/, '')),
  )
}

export async function makeCopy(shadow: Shadow, snapshot: string, copy: Folder, source: Folder): Promise<void> {
  await removeFolder(copy)
  await checkOut(copy, snapshot, await borrowHistory(shadow, snapshot, copy.path))
  const copier = new Copier(shadow, source.path, copy.path)
  for (const file of await ignoredIn(shadow, source)) await copier.bring(file.replace(/\/$/, ''))
  for (const entry of await shadow.git.records(['ls-tree', '-r', '-z', snapshot]))
    if (entry.startsWith('120000')) copier.redirect(pathText(entry.slice(entry.indexOf('\t') + 1)))
}

/** Makes the copy a repository of its own that reads the user's objects, so that git works and its writes stay there. */
async function borrowHistory(shadow: Shadow, snapshot: string, copy: string): Promise<string | undefined> {
  const { repository, objects } = shadow
  if (!repository) return undefined
  const commit = await commitOnHead(shadow, snapshot)
  const shallow = textAt(path.join(repository.common, 'shallow'))
  const own = path.join(copy, '.git')
  const borrowed = { 'objects/info/alternates': `${objects}\n`, ...(shallow && { shallow }) }
  layOut(own, { HEAD: `${commit}\n`, config: configText(shadow.idLength), ...borrowed })
  return own
}

/** Brings ignored files, such as dependencies and build output, from one folder into its copy. */
class Copier {
  readonly #shadow: Shadow
  readonly #from: string
  readonly #to: string

  constructor(shadow: Shadow, from: string, to: string) {
    this.#shadow = shadow
    this.#from = from
    this.#to = to
  }

  /** What is too large to copy is linked, but only where a sandbox keeps writes from following the link. */
  async bring(file: string): Promise<void> {
    const [from, to] = [path.join(this.#from, file), path.join(this.#to, file)]
    if (!this.#makeRoom(file)) return
    if (this.#shadow.settings.sandbox === 'full-access' || this.#isSmall(from)) return this.#copy(file)
    if (!entryAt(from)?.isDirectory()) return fs.symlinkSync(from, to)
    // The folder itself is real, and so are the caches that tools keep in it under names with a dot.
    fs.mkdirSync(to)
    for (const name of namesIn(from)) {
      const inner = path.join(from, name)
      const isOwn = entryAt(inner)?.isSymbolicLink() || (name.startsWith('.') && this.#isSmall(inner))
      if (isOwn) await this.#copy(path.join(file, name))
      else fs.symlinkSync(inner, path.join(to, name))
    }
  }

  /** Points a link in the copy at the copy if it led into the original, and otherwise where it led before. */
  redirect(file: string): void {
    const link = path.join(this.#to, file)
    const target = orNothing(() => fs.readlinkSync(link))
    if (target === undefined) return
    const led = path.resolve(this.#from, path.dirname(file), target)
    const wanted = isWithin(this.#from, led) ? path.join(this.#to, path.relative(this.#from, led)) : led
    if (path.resolve(path.dirname(link), target) === wanted) return
    fs.unlinkSync(link)
    fs.symlinkSync(wanted, link)
  }

  /** Makes the folders above a file, and tells whether its place is free. An older snapshot may have a file there. */
  #makeRoom(file: string): boolean {
    let at = this.#to
    for (const name of file.split('/')) {
      if (!entryAt(at)) fs.mkdirSync(at)
      if (!entryAt(at)?.isDirectory()) return false
      at = path.join(at, name)
    }
    return !entryAt(at)
  }

  async #copy(file: string): Promise<void> {
    const [from, to] = [path.join(this.#from, file), path.join(this.#to, file)]
    const stats = this.#shadow.hidden.includes(file) ? undefined : entryAt(from)
    if (stats?.isSymbolicLink()) {
      fs.symlinkSync(fs.readlinkSync(from), to)
      this.redirect(file)
    } else if (stats?.isDirectory()) {
      fs.mkdirSync(to)
      await Promise.all(namesIn(from).map((name) => this.#copy(path.join(file, name))))
    } else if (stats?.isFile()) {
      await fs.promises.copyFile(from, to, fs.constants.COPYFILE_FICLONE).then(
        () => fs.utimesSync(to, stats.atime, stats.mtime),
        (error: NodeJS.ErrnoException) => {
          // Tests could not have read it in the original either.
          if (error.code !== 'EACCES' && error.code !== 'ENOENT') throw error
        },
      )
    }
  }

  #isSmall(top: string): boolean {
    let { copiedFiles: files, copiedBytes: bytes } = this.#shadow.settings.limits
    const fits = (file: string): boolean => {
      const stats = entryAt(file)
      bytes -= stats?.size ?? 0
      if (--files < 0 || bytes < 0) return false
      return !stats?.isDirectory() || namesIn(file).every((name) => fits(path.join(file, name)))
    }
    return fits(top)
  }
}
