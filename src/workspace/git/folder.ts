import fs from 'node:fs'
import path from 'node:path'
import { BatonError, messageOf } from '../../kernel/errors.ts'
import { entryAt, orNothing } from '../paths.ts'
import type { GitCommand, RawPath } from './command.ts'
import { outerIgnores } from './ignores.ts'
import { queue } from './locks.ts'
import { DURABLE, gitOn, keep, type Shadow, scratchPath } from './shadow.ts'
import { Staging, statAt } from './staging.ts'
import { checkoutIndex, settleIgnored } from './tracked.ts'

/** About 3,000 files. */
const LARGE_INDEX_BYTES = 300_000
const ATTEMPTS = 3

const version = (stats?: fs.Stats) => `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`

interface Last {
  tree: string
  /** Ignored files that are tracked. No listing shows one that comes back. */
  forced: RawPath[]
  backdated: Map<RawPath, number>
  rules: string
  storage: string
}

/**
 * The workspace or a tree, with an index of Baton's own that spares hashing a file twice. This process does one thing
 * to it at a time. Other processes need no lock, since each works on a draft of the index and then puts it in place.
 */
export class Folder {
  readonly path: string
  readonly index: string
  readonly #shadow: Shadow
  readonly #inTurn = queue()
  #waiting?: Promise<string>
  #last?: Last

  constructor(shadow: Shadow, folder: string) {
    this.#shadow = shadow
    this.path = folder
    this.index = folder === shadow.workspace.root ? path.join(shadow.folder, 'workspace.index') : `${folder}.index`
  }

  /** Callers that ask before it begins share one. */
  snapshot(): Promise<string> {
    this.#waiting ??= this.alone((snapshot) => {
      this.#waiting = undefined
      return snapshot()
    })
    return this.#waiting
  }

  /** Runs work while this process takes no other snapshot of the folder. */
  alone<T>(work: (snapshot: () => Promise<string>) => Promise<T>): Promise<T> {
    return this.#inTurn(() => work(() => this.#take()))
  }

  /** Git never writes an index in place, so a hard link is a draft, and keeps the time that git compares files with. */
  async withIndex<T>(work: (git: GitCommand, index: string) => Promise<T>): Promise<T> {
    const draft = scratchPath(this.#shadow)
    const git = gitOn(this.#shadow, this.path, draft)
    orNothing(() => fs.linkSync(this.index, draft))
    try {
      // A tree is deleted on the strength of its snapshot.
      const result = await work(this.path === this.#shadow.workspace.root ? git : git.with({ config: DURABLE }), draft)
      fs.renameSync(draft, this.index)
      return result
    } finally {
      fs.rmSync(draft, { force: true })
    }
  }

  async #take(): Promise<string> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.withIndex((git, index) => this.#update(git, index))
      } catch (error) {
        if (/open\(".*"\): Permission denied/.test(messageOf(error)))
          throw new BatonError('unavailable', `Make this file readable, or add it to .gitignore. ${messageOf(error)}`)
        if (attempt === ATTEMPTS) throw error
        // A file may have changed while git read it. If not, the index is damaged or names objects that were pruned.
        this.#last = undefined
        if (attempt > 1) fs.rmSync(this.index, { force: true })
      }
    }
  }

  async #update(git: GitCommand, index: string): Promise<string> {
    const shadow = this.#shadow
    const last = this.#last
    const ignores = await outerIgnores(shadow.workspace.root, shadow.env, shadow.repository)
    keep(path.join(shadow.folder, 'info', 'exclude'), ignores)
    const theirs = version(entryAt(checkoutIndex(shadow, this.path)))
    const rules = (forced: RawPath[]) => `${ignores} ${theirs} ${forced.map((raw) => !statAt(this.path, raw))}`
    const isKnown = last !== undefined && last.storage === this.#storage(index, last.tree)

    const staging = new Staging(git, this.path, shadow.idLength)
    const doubtful = [...(last?.backdated ?? [])].filter(([raw, time]) => statAt(this.path, raw)?.ctimeMs !== time)
    await staging.remove(doubtful.map(([raw]) => raw))
    await staging.stage(doubtful.map(([raw]) => raw))
    await staging.catchUp(shadow.hidden, (entryAt(index)?.size ?? 0) > LARGE_INDEX_BYTES)
    const isSettled = isKnown && last.rules === rules(last.forced) && !staging.rulesChanged && !staging.nested.size
    const forced = isSettled ? last.forced : await settleIgnored(shadow, staging)

    const tree = isKnown && !staging.changed ? last.tree : await git.text(['write-tree'])
    const stillFresh = [...(last?.backdated ?? [])].filter(([, time]) => Date.now() - time < 2000)
    const backdated = new Map([...stillFresh, ...staging.backdated])
    this.#last = { tree, forced, backdated, rules: rules(forced), storage: this.#storage(index, tree) }
    return tree
  }

  /** Changes when another process writes the index, or `git gc` may have taken the tree. */
  #storage(index: string, tree: string): string {
    const { objects } = this.#shadow
    const isLoose = fs.existsSync(path.join(objects, tree.slice(0, 2), tree.slice(2)))
    return `${version(entryAt(index))} ${isLoose || version(entryAt(path.join(objects, 'pack')))}`
  }
}
