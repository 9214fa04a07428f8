// A worktree's life. The log says whether its folder counts: `open` is committed before any agent works there, and is
// taken back, once the work is on a ref, before the folder is removed. So each step can be repeated after a crash.
import { existsSync } from 'node:fs'
import { BatonError, messageOf } from '../kernel/errors.ts'
import type { Run } from '../kernel/run.ts'
import type { Task } from '../kernel/task.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import { hasEnded } from '../kernel/values.ts'
import { oncePer, oncePerObject } from '../util/once.ts'
import { queue } from '../util/queue.ts'
import { applyDelivery } from '../workspace/git/apply.ts'
import { lookUp, refOf, setRef } from '../workspace/git/history.ts'
import { type Change, type Git, openGit } from '../workspace/git/index.ts'
import {
  addWorktree,
  commitWorktree,
  nestedRepository,
  removeWorktree,
  saveWorktree,
  startingPoint,
} from '../workspace/git/worktree.ts'
import type { Services } from './services.ts'
import { runSetup } from './setup.ts'
import { deliveryOf, type Worktree } from './worktree-fact.ts'

const queuesOf = oncePerObject((_run: Run) => oncePer((_tree: string) => queue()))

/** The worktree of one isolated agent, as that agent or a task under it uses it. */
export class OwnedWorktree {
  readonly owner: string
  readonly #name: string
  readonly #task: Task
  readonly #services: Services

  /** The worktree that the task `id` works in, if any. A throwaway copy does not count. */
  static of(id: string, task: Task, services: Services): OwnedWorktree | undefined {
    const { tree } = task.run
    const name = tree.get(id).scope.tree
    const owner = [tree.get(id), ...tree.ancestors(id)].findLast(({ scope }) => scope.tree === name)
    return name && owner?.facts.worktree ? new OwnedWorktree(owner.id, name, task, services) : undefined
  }

  private constructor(owner: string, name: string, task: Task, services: Services) {
    this.owner = owner
    this.#name = name
    this.#task = task
    this.#services = services
  }

  get fact(): Worktree {
    return this.#task.run.tree.get(this.owner).facts.worktree as Worktree
  }

  get path(): string {
    return this.#services.workspace.treePath(this.#name)
  }

  /** Sees that the folder is there, with the work so far. */
  open(signal?: AbortSignal): Promise<void> {
    return this.#inTurn(async () => {
      if (this.fact.open && existsSync(this.path)) return
      if (this.fact.open) {
        this.#task.say(`The worktree of ${this.owner} is not here, and is made again as it was last saved.`)
        await this.#note({ ...(await this.#save()), open: undefined })
      }
      // The log must name the folder first, or a crash would leave one that no task owns.
      await this.#task.run.commit()
      await this.#note({ ...(await this.#make(signal)), open: true })
    })
  }

  /** Puts the work so far on the ref, from which another machine could carry on. */
  checkpoint(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.fact.open) await this.#putOnRef(await openGit(this.#services))
    })
  }

  /** Saves the work, and removes the folder unless that would lose something. Gives the reason if it stays. */
  close(): Promise<string | undefined> {
    return this.#inTurn(async () => {
      const git = await openGit(this.#services)
      if (this.fact.open) {
        const saved = await this.#save()
        const nested = saved.result && (await nestedRepository(git, this.#name, saved.result))
        const others = this.#task.run.tree.descendants(this.owner).filter(({ id }) => id !== this.#task.id)
        const stays = nested || others.some(({ status }) => !hasEnded(status))
        await this.#note({ ...saved, open: stays ? true : undefined })
        if (stays) return nested && `${nested} is a repository with a history of its own`
      }
      // An earlier attempt may have written the fact and failed to commit it.
      await this.#task.run.commit()
      if (git.shadow.repository) await removeWorktree(git, this.#name)
      return undefined
    })
  }

  #putOnRef(git: Git): Promise<string> {
    const { base, result = base } = this.fact
    return saveWorktree(git, this.#name, result, `${this.#task.run.tree.get(this.owner).label}\n\nTask: ${this.owner}`)
  }

  async #save(): Promise<Worktree> {
    const git = await openGit(this.#services)
    const { base } = this.fact
    const result = await this.#putOnRef(git)
    const ref = result === base ? undefined : refOf(git.shadow, this.#name)
    return { ...this.fact, result, ref, files: (await git.changes(base, result)).length }
  }

  async #make(signal?: AbortSignal): Promise<Worktree> {
    const git = await openGit(this.#services)
    let { fact } = this
    try {
      if (!(await lookUp(git.shadow, fact.result ?? fact.base, 'commit'))) {
        this.#task.say(`Git no longer has the files of ${this.owner}, so it starts from the workspace.`, 'warning')
        fact = { base: await startingPoint(git) }
      }
      await addWorktree(git, this.#name, fact.result ?? fact.base)
      const hasWork = fact.result !== undefined && fact.result !== fact.base
      const { setup } = this.#services.settings
      if (setup) this.#task.show('setting up its worktree')
      await runSetup(this.#services, { ...fact, tree: this.#name }, signal)
      // What the setup changed, such as a lock file, is not the agent's work.
      if (setup && !hasWork) fact = { base: await commitWorktree(git, this.#name, fact.base, 'Setup') }
      // A new base needs a ref, and so does applied work whose ref `baton gc` has removed.
      if (setup || hasWork) await setRef(git.shadow, this.#name, fact.result ?? fact.base)
      return fact
    } catch (error) {
      if (signal?.aborted) throw error
      throw new BatonError('unsupported', `Its worktree could not be made: ${messageOf(error)}`)
    }
  }

  async #note(worktree: Worktree): Promise<void> {
    await noteWorktree(this.#task.run, this.owner, () => worktree)
    await this.#task.run.commit()
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const { run } = this.#task
    return queuesOf(run)(this.#name)(work)
  }
}

function noteWorktree({ tree }: Run, id: string, next: (fact: Worktree) => Worktree): Promise<unknown> {
  return tree.use(id, (state) => {
    const worktree = next(state.record.facts.worktree as Worktree)
    return tree.write(state, { type: 'noted', facts: { worktree } })
  })
}

/** Has `task` merge the saved changes of `id` into the folder of `caller`, by default the run, within its permissions. */
export async function applyFor(task: Task, services: Services, id: string, caller?: TaskRecord): Promise<Change[]> {
  const { run } = task
  const [parent] = run.tree.ancestors(id)
  const delivery = deliveryOf(run.tree.get(id), parent, caller?.scope.tree)
  if (!delivery) return []
  const into = caller ?? { id: run.id, scope: {} }
  const [git, place] = [await openGit(services), services.workspace.at(into.scope)]
  const changes = await services.change(task, () => applyDelivery(git, delivery, place), undefined, into)
  // Not earlier: on a cluster, the merged files are safely stored only once `change` has returned.
  if (delivery.into === parent?.scope.tree) await noteWorktree(run, id, (fact) => ({ ...fact, applied: delivery.to }))
  return changes
}
