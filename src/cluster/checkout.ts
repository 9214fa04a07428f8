import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import type { FolderUser, Services } from '../agent/services.ts'
import { runSetup } from '../agent/setup.ts'
import { OwnedWorktree } from '../agent/worktree.ts'
import { BatonError, messageOf } from '../kernel/errors.ts'
import type { Run } from '../kernel/run.ts'
import type { Departure } from '../kernel/settings.ts'
import type { Task } from '../kernel/task.ts'
import type { PostgresStore } from '../store/postgres.ts'
import type { Assignment } from '../store/postgres-lease.ts'
import { queue } from '../util/queue.ts'
import { removeAll } from '../workspace/git/checkout.ts'
import { commitOf, headOf, setRef } from '../workspace/git/history.ts'
import { type Git, openGit } from '../workspace/git/index.ts'
import { createRepository, fillRepository } from '../workspace/git/packs.ts'
import { namesIn, realPath } from '../workspace/paths.ts'
import { checkpointIn, fetchLayers, mirrorRefs, WORKSPACE } from './files.ts'

/** Each assignment has a folder of its own, because the worker of an earlier one may share the home and still be writing. */
export const checkoutFolder = (
  store: PostgresStore,
  home: string,
  run: string,
  { givenAt }: Pick<Assignment, 'givenAt'>,
): string => path.join(checkoutsOf(store, home), `${run}.${givenAt.getTime()}`)

const checkoutsOf = ({ db }: PostgresStore, home: string) =>
  path.join(realPath(home), 'checkouts', createHash('sha256').update(db.address).digest('hex').slice(0, 8))

/** Removes the checkouts that dead workers left, once their runs have moved on. */
export async function removeStrayCheckouts(store: PostgresStore, home: string): Promise<void> {
  const all = checkoutsOf(store, home)
  // Listed first: a folder is made only after its assignment is stored.
  const folders = namesIn(all).map((name) => path.join(all, name))
  if (!folders.length) return
  const used = new Set((await store.assignments()).map((each) => checkoutFolder(store, home, each.run, each)))
  await Promise.allSettled(folders.filter((folder) => !used.has(folder)).map(removeAll))
}

/** A run's files on a machine that has the run for a while. Nothing is fetched until they are needed. */
export class Checkout {
  readonly folder: string
  readonly root: string
  readonly #store: PostgresStore
  readonly #run: Run
  readonly #departure: Departure
  #opening?: Promise<Git>
  /** Resolves once no ref is on its way to the database. */
  #settle?: () => Promise<void>
  /** The checkpoint that the folder was filled from. */
  #arrivedWith?: string
  /** The files and the checked-out commit at the last checkpoint. */
  #saved?: { files?: string; head?: string }
  readonly #inTurn = queue()
  #waiting?: Promise<void>

  constructor(store: PostgresStore, run: Run, departure: Departure, folder: string) {
    this.#store = store
    this.#run = run
    this.#departure = departure
    this.folder = folder
    this.root = path.join(folder, 'workspace')
  }

  /** Puts the last checkpoint's files in `root`, which must be the workspace of `services`. */
  open(services: Services): Promise<Git> {
    this.#opening ??= this.#make(services)
    return this.#opening
  }

  /** Runs `--setup`. No checkpoint is taken meanwhile, since the setup puts the run's work aside. */
  async setUp(services: Services, signal: AbortSignal): Promise<void> {
    await this.open(services)
    await this.#inTurn(() => runSetup(services, { base: this.#departure.refs.base, result: this.#arrivedWith }, signal))
  }

  /** Saves what work has changed before its result can be logged, also if it failed or was cut short. */
  async aroundChange<T>(services: Services, task: Task, work: () => Promise<T>, into: FolderUser): Promise<T> {
    const checkpoint = () => this.#checkpoint(services, task, into)
    // A vendor's turn or a job can last hours. If one of these saves fails, the final save reports the cause.
    const timer = setInterval(() => checkpoint().catch(() => {}), services.settings.limits.checkpointMs)
    try {
      return await work()
    } finally {
      clearInterval(timer)
      await checkpoint().catch((error) => {
        // The result must not be logged without its files. After a resume the outcome of the work counts as unknown.
        task.run.pause({ code: 'infra', message: `Its files could not be saved: ${messageOf(error)}` })
        throw new BatonError('unavailable', messageOf(error))
      })
    }
  }

  async remove(): Promise<void> {
    if (!this.#opening) return
    await this.#opening.catch(() => {})
    await this.#settle?.()
    await removeAll(this.folder)
  }

  async #make(services: Services): Promise<Git> {
    const { refs, ignores } = this.#departure
    fs.mkdirSync(this.root, { recursive: true, mode: 0o700 })
    createRepository(this.root, refs.base, ignores)
    // Baton's own git folder goes in this one too, so that nothing is left in the home.
    const git = await openGit({ ...services, home: this.folder })
    const layers = await fetchLayers(this.#store, git, this.#departure)
    this.#arrivedWith = checkpointIn(layers, this.#departure)
    this.#saved = await fillRepository(git, this.#arrivedWith)
    this.#settle = mirrorRefs(this.#store, git, this.#run, layers)
    return git
  }

  async #checkpoint(services: Services, task: Task, { id, scope }: FolderUser): Promise<void> {
    if (scope.tree) return OwnedWorktree.of(id, task, services)?.checkpoint()

    const git = await this.open(services)
    // All the changes that end before a save begins share that save.
    this.#waiting ??= this.#inTurn(() => {
      this.#waiting = undefined
      return this.#save(git)
    })
    await this.#waiting
  }

  async #save(git: Git): Promise<void> {
    const [files, head] = await Promise.all([git.snapshot(), headOf(git.shadow)])
    if (this.#saved?.files === files && this.#saved.head === head) return
    const commit = await commitOf(git.shadow, files, head ? [head] : [], `The work of ${this.#run.id}`)
    await setRef(git.shadow, WORKSPACE, commit)
    this.#saved = { files, head }
  }
}
