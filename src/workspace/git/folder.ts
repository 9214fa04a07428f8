import fs from 'node:fs'
import path from 'node:path'
import { BatonError, messageOf } from '../../kernel/errors.ts'
import { queue } from '../../util/queue.ts'
import { entryAt, orNothing } from '../paths.ts'
import type { GitCommand, RawPath } from './command.ts'
import { adoptIgnores } from './ignores.ts'
import { scratchPath } from './own-files.ts'
import { DURABLE, gitOn, looseObject, type Shadow } from './shadow.ts'
import { Staging, statAt } from './staging.ts'
import { checkoutIndex, settleIgnored } from './tracked.ts'

/** About 3,000 files. */
const LARGE_INDEX_BYTES = 300_000
const ATTEMPTS = 3

const version = (stats?: fs.Stats) => `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`

export interface Capture {
  snapshot: Promise<string>
}

/** What the last snapshot found, which lets the next one skip work. */
interface Last {
  tree: string
  /** Ignored files that are tracked. If one is deleted and made again, no listing of new files shows it. */
  forced: RawPath[]
  backdated: Map<RawPath, number>
  /** Differs whenever `forced` has to be worked out again. */
  rules: string
  /** Differs whenever the index or the tree may no longer be what this process left. */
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

  /** Callers that ask while a snapshot is still waiting for its turn share that snapshot. */
  snapshot(): Promise<string> {
    this.#waiting ??= this.alone((snapshot) => {
      this.#waiting = undefined
      return snapshot()
    })
    return this.#waiting
  }

  /** Resolves as soon as the files have been read. They may change again while git works out the snapshot's id. */
  capture(): Promise<Capture> {
    return new Promise((resolve, reject) => {
      const onRead = () => resolve({ snapshot })
      const snapshot: Promise<string> = this.#inTurn(() => this.#take(onRead))
      snapshot.then(onRead, reject)
    })
  }

  /** Runs work while this process takes no other snapshot of the folder. */
  alone<T>(work: (snapshot: () => Promise<string>) => Promise<T>): Promise<T> {
    return this.#inTurn(() => work(() => this.#take()))
  }

  /**
   * Runs work on a draft of the index, which replaces the index if the work succeeds. A hard link serves as the draft:
   * git never writes an index in place, and a link keeps the time with which git compares the files' times.
   */
  async withIndex<T>(work: (git: GitCommand, index: string) => Promise<T>): Promise<T> {
    const draft = scratchPath(this.#shadow)
    const git = gitOn(this.#shadow, this.path, draft)
    orNothing(() => fs.linkSync(this.index, draft))
    try {
      const result = await work(this.#isFlushedLater ? git : git.with({ config: DURABLE }), draft)
      fs.renameSync(draft, this.index)
      return result
    } finally {
      // Renaming leaves both names where they are links to one file, as they are when nothing has changed.
      if (entryAt(draft)) fs.unlinkSync(draft)
    }
  }

  /**
   * A worktree's folder is deleted once it has been saved, so git flushes its snapshots as it writes them. It flushes the
   * first of the workspace too, which may have many new objects, and `flush.ts` takes care of the later ones.
   */
  get #isFlushedLater(): boolean {
    return this.path === this.#shadow.workspace.root && this.#shadow.flushed !== undefined
  }

  async #take(onRead?: () => void): Promise<string> {
    for (let attempt = 1; ; attempt++) {
      let mayReadAgain = attempt < ATTEMPTS
      const release = () => {
        if (!onRead) return
        // The caller may now change the files, so reading them again could give another snapshot than it captured.
        mayReadAgain = false
        onRead()
      }
      try {
        const snapshot = await this.withIndex((git, index) => this.#update(git, index, release))
        this.#shadow.flushed ??= snapshot
        return snapshot
      } catch (error) {
        if (/open\(".*"\): Permission denied/.test(messageOf(error)))
          throw new BatonError('unavailable', `Make this file readable, or add it to .gitignore. ${messageOf(error)}`)
        // A file may have changed while git read it. If not, the index is damaged or names objects that were pruned.
        this.#last = undefined
        if (!mayReadAgain) throw error
        if (attempt > 1) fs.rmSync(this.index, { force: true })
      }
    }
  }

  async #update(git: GitCommand, index: string, onRead: () => void): Promise<string> {
    const shadow = this.#shadow
    const last = this.#last
    const ignores = await adoptIgnores(shadow)
    const checkout = version(entryAt(checkoutIndex(shadow, this.path)))
    const rules = (forced: RawPath[]) => `${ignores} ${checkout} ${forced.map((raw) => !statAt(this.path, raw))}`
    const isKnown = last !== undefined && last.storage === this.#storage(index, last.tree)

    const staging = new Staging(git, this.path, shadow.idLength)
    await staging.recheck(last?.backdated ?? new Map())
    await staging.catchUp(shadow.hidden, (entryAt(index)?.size ?? 0) > LARGE_INDEX_BYTES)
    const isSettled = isKnown && last.rules === rules(last.forced) && !staging.rulesChanged && !staging.nested.size
    const forced = isSettled ? last.forced : await settleIgnored(shadow, staging)
    const found = { forced, backdated: staging.backdated, rules: rules(forced) }
    // An index that is not known may prove unusable in the next step, and the files are then read again.
    if (isKnown) onRead()

    const tree = isKnown && !staging.changed ? last.tree : await git.text(['write-tree'])
    this.#last = { ...found, tree, storage: this.#storage(index, tree) }
    return tree
  }

  /** Changes when another process writes the index, or `git gc` may have taken the tree. */
  #storage(index: string, tree: string): string {
    const isLoose = fs.existsSync(looseObject(this.#shadow, tree))
    return `${version(entryAt(index))} ${isLoose || version(entryAt(path.join(this.#shadow.objects, 'pack')))}`
  }
}
