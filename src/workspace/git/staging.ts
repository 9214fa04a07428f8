// Keeping an index in step with a folder. `git add` will not do: it records a nested repository as a commit instead of
// its files, and starts a git in there, under config that an agent may have written.
import fs from 'node:fs'
import { orNothing } from '../paths.ts'
import { foldersAbove, type GitCommand, onDisk, type RawPath } from './command.ts'

export const statAt = (folder: string, raw: RawPath): fs.Stats | undefined =>
  orNothing(() => fs.lstatSync(onDisk(folder, raw), { throwIfNoEntry: false }))

/** Claude Code's sandbox mounts over these where they are missing, and a killed one leaves them behind. */
const isPlaceholder = (raw: RawPath, stats: fs.Stats) =>
  stats.size === 0 && (stats.mode & 0o222) === 0 && /(^|\/)\./.test(raw)

const belongs = (raw: RawPath, stats: fs.Stats) =>
  stats.isSymbolicLink() || (stats.isFile() && !isPlaceholder(raw, stats))

/** The usual ignore rules, and these paths whatever any `.gitignore` says. */
export const excluding = (hidden: string[]): string[] => [
  '--exclude-standard',
  // A file tool's draft, which a crash can leave behind.
  '--exclude=.baton-*.tmp',
  ...hidden.map((file) => `--exclude=/${file.replace(/[\\*?[ ]/g, '\\$&')}`),
]

/** One folder, and the index that is being brought up to date with it. */
export class Staging {
  readonly git: GitCommand
  readonly folder: string
  /** Whether the index was written to. */
  changed = false
  /** Whether a `.gitignore` was among the changes. */
  rulesChanged = false
  /** The nested repositories that were new to the index. */
  readonly nested = new Set<RawPath>()
  /**
   * Files that have just changed but carry an older modification time, each with the time of its change. Git compares
   * times in whole seconds, so it would miss another such change within the same second.
   */
  readonly backdated = new Map<RawPath, number>()
  readonly #idLength: number

  constructor(git: GitCommand, folder: string, idLength: number) {
    this.git = git
    this.folder = folder
    this.#idLength = idLength
  }

  /** Reads again each file of an earlier `backdated` that has changed since, and goes on watching the recent ones. */
  async recheck(earlier: Map<RawPath, number>): Promise<void> {
    const changed: RawPath[] = []
    for (const [raw, changedAt] of earlier) {
      if (statAt(this.folder, raw)?.ctimeMs !== changedAt) changed.push(raw)
      else if (Date.now() - changedAt < 2000) this.backdated.set(raw, changedAt)
    }
    await this.remove(changed)
    await this.stage(changed)
  }

  /** Takes in every change, and every new file that is not ignored. */
  async catchUp(hidden: string[], isLarge: boolean): Promise<void> {
    const others = ['ls-files', '-z', '--others', ...excluding(hidden)]
    // One process is the quickest on few files. On many, `diff-files` looks at them on every core.
    const listings = isLarge ? [others, ['diff-files', '-z', '--name-only']] : [[...others, '--modified']]
    for (let again = true; again; ) {
      const paths = (await Promise.all(listings.map((args) => this.git.records(args)))).flat()
      const nested = paths.filter((raw) => raw.endsWith('/') && !this.nested.has(raw.slice(0, -1)))
      const folders = await this.stage(paths.filter((raw) => !raw.endsWith('/')))
      // Git lists a nested repository's files only once the index has a path in it. So a made-up path is added, which
      // the next listing finds missing and removes.
      await this.#setEntries(nested.map((raw) => `100644 ${'1'.repeat(this.#idLength)}\t${raw}.baton-entry`))
      for (const raw of nested) this.nested.add(raw.slice(0, -1))
      again = nested.length + folders > 0
    }
  }

  /** Makes the index say of these paths what the disk does, and tells how many of them are now folders. */
  async stage(paths: RawPath[]): Promise<number> {
    const files: RawPath[] = []
    const gone: RawPath[] = []
    const isReachable = this.#reachable()
    let folders = 0
    for (const raw of paths) {
      const stats = isReachable(raw) ? statAt(this.folder, raw) : undefined
      this.rulesChanged ||= raw.endsWith('.gitignore')
      if (stats?.isDirectory()) folders++
      if (!stats || !belongs(raw, stats)) gone.push(raw)
      else {
        files.push(raw)
        if (Date.now() - stats.ctimeMs < 1000 && Math.floor(stats.mtimeMs / 1000) < Math.floor(stats.ctimeMs / 1000))
          this.backdated.set(raw, stats.ctimeMs)
      }
    }
    await this.remove(gone)
    await this.#update(['--add', '--remove', '--replace', '--stdin'], files)
    return folders
  }

  remove(paths: RawPath[]): Promise<void> {
    return this.#setEntries(paths.map((raw) => `0 ${'0'.repeat(this.#idLength)}\t${raw}`))
  }

  #setEntries(entries: string[]): Promise<void> {
    return this.#update(['--index-info'], entries)
  }

  async #update(args: string[], records: string[]): Promise<void> {
    if (!records.length) return
    this.changed = true
    await this.git.records(['update-index', '-z', ...args], records)
  }

  /** Gives a test of whether a path is in the folder, which it is not if it leads through a link. */
  #reachable(): (raw: RawPath) => boolean {
    const known = new Map<RawPath, boolean>()
    const isFolder = (raw: RawPath) => {
      if (!known.has(raw)) known.set(raw, statAt(this.folder, raw)?.isDirectory() ?? false)
      return known.get(raw)
    }
    return (raw) => foldersAbove(raw).every(isFolder)
  }
}
