// What a run did on workers, brought to a person's machine. There it looks like a worktree of the run's root.
import { existsSync } from 'node:fs'
import { deliveryOf, type Worktree } from '../agent/worktree-fact.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Run } from '../kernel/run.ts'
import type { RunRecord } from '../kernel/run-state.ts'
import type { Settings } from '../kernel/settings.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import type { Context } from '../library/context.ts'
import type { Assembly } from '../library/services.ts'
import { workspaceAt } from '../library/settings.ts'
import { releasePacks, removeStrayPacks } from '../store/postgres-packs.ts'
import { applyDelivery } from '../workspace/git/apply.ts'
import { refOf } from '../workspace/git/history.ts'
import { type Git, openGit } from '../workspace/git/index.ts'
import { readReceipt } from '../workspace/git/receipts.ts'
import { realPath } from '../workspace/paths.ts'
import { checkpointIn, departureOf, fetchLayers, layersOf, WORKSPACE } from './files.ts'
import { clusterOf } from './store.ts'

/** The folder that a run was queued from or, on a machine without it, the one that the caller has named. */
export function homeFolder(context: Context, { cwd }: Settings): string {
  if (existsSync(cwd)) return cwd
  return workspaceAt(context.options.cwd ? context.cwd : cwd, 'Name your own copy of it with -C.')
}

/** Fetches all the run's refs into the repository, and gives the changes to its checkout. */
async function fetchWork(context: Context, git: Git, settings: Settings): Promise<Worktree | undefined> {
  const store = await clusterOf(context)
  const departure = await departureOf(store, git.shadow.run, settings)
  if (!departure) return undefined
  const { base } = departure.refs
  const result = checkpointIn(await fetchLayers(store, git, departure), departure)
  return { base, result, ref: refOf(git.shadow, WORKSPACE), files: (await git.changes(base, result)).length }
}

const checkoutDelivery = (root: TaskRecord, worktree?: Worktree) =>
  deliveryOf({ ...root, scope: {}, facts: { worktree } }, undefined)

/** Fetches the run's work, and puts it on the record of its root. */
export async function showWork(context: Context, git: Git, settings: Settings, tasks: TaskRecord[]): Promise<void> {
  const worktree = await fetchWork(context, git, settings)
  const [root] = tasks
  // Where all the work is in worktrees, the run's id stands for those, as it does on one machine.
  const isAllInWorktrees = !worktree?.files && tasks.some(({ facts }) => facts.worktree)
  if (root && !isAllInWorktrees) root.facts.worktree ??= worktree
}

/** Merges the run's work into this workspace, so that it can go on here with files that match its log. */
export async function bringHome(context: Context, services: Assembly, run: Run): Promise<void> {
  const git = await openGit(services)
  const delivery = checkoutDelivery(run.tree.get(run.id), await fetchWork(context, git, run.settings))
  if (!delivery) return
  await applyDelivery(git, delivery).catch((error) => {
    if (error.code !== 'conflict') throw error
    const remedy = `To go on with the workers' files instead: baton resume ${run.id} --detach`
    throw new BatonError('invalid', `${error.message}\n${remedy}`)
  })
}

/** Whether the run's checkout has changes that this machine has not applied. It fetches no file and starts no git. */
export async function hasUnappliedWork(
  context: Context,
  { id, settings }: RunRecord,
  root: TaskRecord,
): Promise<boolean> {
  const store = await clusterOf(context)
  const departure = await departureOf(store, id, settings)
  if (!departure) return false
  const worktree = { base: departure.refs.base, result: checkpointIn(await layersOf(store, id, departure), departure) }
  const delivery = checkoutDelivery(root, worktree)
  const workspace = { root: existsSync(settings.cwd) ? settings.cwd : realPath(context.cwd) }
  return (
    delivery !== undefined && readReceipt({ home: context.home, run: id, workspace }, delivery).applied !== delivery.to
  )
}

export async function hasFilesAway(context: Context, run: string, settings: Settings): Promise<boolean> {
  return (await departureOf(await clusterOf(context), run, settings)) !== undefined
}

/** Removes a run's files from the database, or without a run those that belong to none. */
export async function forgetFiles(context: Context, run?: string): Promise<void> {
  const { db } = await clusterOf(context)
  await (run === undefined ? removeStrayPacks(db) : releasePacks(db, run))
}
