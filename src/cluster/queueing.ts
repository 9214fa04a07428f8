// A run's way to the workers.
import { chooseAgent } from '../agent/prepare.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Departure, Settings } from '../kernel/settings.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import type { Context } from '../library/context.ts'
import type { Detachment } from '../library/detach.ts'
import type { Assembly } from '../library/services.ts'
import { factsOf } from '../models/catalogue.ts'
import { fullName, parse } from '../models/names.ts'
import { type Git, openGit } from '../workspace/git/index.ts'
import { missing, type Refs, readRefs } from '../workspace/git/packs.ts'
import { nestedRepository, removeWorktree, saveWorktree } from '../workspace/git/worktree.ts'
import { depart, departureOf } from './files.ts'
import { clusterOf } from './store.ts'

/** The database keeps the files for `holder`: the run itself, or the schedule that will start it. */
export async function planQueueing(context: Context, services: Assembly, holder = services.run): Promise<Detachment> {
  const store = await clusterOf(context)
  const { settings, config } = services
  const model = settings.model && fullName(config, settings.model)
  await leaveChecksToWorkers(services, model)
  const queued = (departure: Departure): Settings => ({
    ...settings,
    model,
    cluster: departure,
  })
  let left: string[] = []

  return {
    async create({ facts }) {
      const pinned: Refs = facts?.worktree ? { start: facts.worktree.base } : {}
      return queued({ ...(await depart(store, services, holder, pinned)), after: 0 })
    },
    async resume(run) {
      const away = await departureOf(store, run.id, run.settings)
      if (away) return queued({ ...away, declined: undefined, lost: undefined })
      const tasks = [...run.tree.all()]
      const git = await openGit(services)
      left = await saveWorktrees(git, tasks)
      return queued({ ...(await depart(store, services, holder, await pinsOf(git, tasks))), after: run.record.seq })
    },
    async go() {
      // The worktrees have left with the run, and their folders here would be stale if it came back.
      for (const tree of left) await removeWorktree(await openGit(services), tree)
      const { enqueue, withQueue } = await import('./queue.ts')
      await withQueue(store, (boss) => enqueue(store, boss, services.run, settings.limits)).catch((error) => {
        throw new BatonError('store', `${error.message} ${services.run} is stored, and a worker will find it.`)
      })
    },
  }
}

/** Turns off the checks for keys, endpoints, vendors' programs, MCP servers and the sandbox, which only a worker needs. */
async function leaveChecksToWorkers(services: Assembly, model: string | undefined): Promise<void> {
  const { provider, config } = services
  const { providerName } = await chooseAgent(services)
  const known = providerName === 'builtin' && model ? model : undefined
  if (known) parse(known)
  const billing = async () => ({
    payer: `${known ?? (providerName === 'builtin' ? 'the model' : providerName)} of a worker`,
    priced: !known || (await factsOf(known, config)).cost !== undefined,
  })
  services.provider = async (name) => ({ ...(await provider(name)), check: undefined, billing })
  services.tools = async () => []
  services.workspace.warnings = async () =>
    known || services.settings.budgetUsd === null
      ? []
      : ['Dollars are counted only if the worker knows the price. Its first line in `baton logs` says.']
}

/** Puts the worktrees that are open here on their refs, and gives their names. */
async function saveWorktrees(git: Git, tasks: TaskRecord[]): Promise<string[]> {
  const saved: string[] = []
  for (const { id, label, scope, facts } of tasks) {
    if (!scope.tree || !facts.worktree?.open) continue
    const commit = await saveWorktree(git, scope.tree, facts.worktree.result ?? facts.worktree.base, label)
    const nested = await nestedRepository(git, scope.tree, commit)
    if (nested)
      throw new BatonError(
        'unsupported',
        `The worktree of ${id} holds the repository ${nested}, whose history cannot travel. Resume the run here.`,
      )
    saved.push(scope.tree)
  }
  return saved
}

/** The run's refs, and a new one for each commit that a worktree starts from, since only what is on a ref travels. */
async function pinsOf({ shadow }: Git, tasks: TaskRecord[]): Promise<Refs> {
  const bases = [...new Set(tasks.flatMap(({ facts }) => facts.worktree?.base ?? []))]
  const gone = await missing(shadow, bases)
  const starts = bases.filter((base) => !gone.has(base)).map((base) => [`start-${base}`, base])
  return { ...(await readRefs(shadow)), ...Object.fromEntries(starts) }
}
