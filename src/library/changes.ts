// A person's view of worktrees: reading their changes, and taking them into the workspace.
import { existsSync } from 'node:fs'
import type { Worktree } from '../agent/worktree-fact.ts'
import { BatonError, unknown } from '../kernel/errors.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import { hasEnded } from '../kernel/values.ts'
import { applyDelivery } from '../workspace/git/apply.ts'
import { lookUp, patchBetween } from '../workspace/git/history.ts'
import type { Context } from './context.ts'
import { runOf } from './inspect.ts'
import { type RunFiles, runFiles } from './run-files.ts'
import type { Applied, TaskDiff } from './worktrees.ts'

const NAMED_TASKS = 30

type Isolated = TaskRecord & { facts: { worktree: Worktree } }

const isIsolated = (task: TaskRecord): task is Isolated => task.facts.worktree !== undefined

/** The task, and the worktrees from it down, less those started from another worktree, whose agent applies them. */
async function find(context: Context, id: string) {
  const files = await runFiles(context, runOf(id))
  const task = files.tasks.get(id)
  if (!task) throw unknown('task', id, files.tasks.keys())
  const isUnder = (each?: TaskRecord): boolean => each !== undefined && (each === task || isUnder(files.parentOf(each)))
  const all = [...files.tasks.values()].filter(isIsolated)
  const isolated = all.filter((each) => each === task || (isUnder(each) && !files.parentOf(each)?.scope.tree))
  if (isolated.length) return { files, task, isolated }
  if (files.wasQueued && task.parent === null)
    throw new BatonError('not-found', `\`baton gc\` has removed what ${id} changed on the workers.`)
  const named = all.slice(0, NAMED_TASKS).map((each) => each.id)
  const others = named.length ? ` These have one: ${named.join(', ')}.` : ''
  throw new BatonError(
    'invalid',
    `${id} has no worktree of its own: whatever it changed, it changed in place.${others}`,
  )
}

/** Why `apply` with `all` leaves a task out. */
function objection({ status, replaced }: TaskRecord): string | undefined {
  if (replaced) return 'a later attempt replaced it'
  if (!hasEnded(status)) return 'it has not ended'
  return status === 'completed' ? undefined : `it ${status === 'failed' ? 'failed' : 'was cancelled'}`
}

/** Each worktree that a diff of this task shows, with the two snapshots to compare. */
async function spans(context: Context, id: string) {
  const { files, task, isolated } = await find(context, id)
  const git = await files.git()
  const found = []
  for (const each of isIsolated(task) ? [task] : isolated) {
    const { base, result = base, open } = each.facts.worktree
    const folder = open && each.scope.tree && git.shadow.workspace.treePath(each.scope.tree)
    const isLive = folder && !hasEnded(each.status) && existsSync(folder)
    const applied = !isLive && (await files.isApplied(each))
    if (each !== task && (applied || objection(each))) continue
    if (!(await lookUp(git.shadow, result, 'commit')))
      throw new BatonError('not-found', `The work of ${each.id}, commit ${result}, is no longer in the repository.`)
    const from = each === task ? base : (files.delivery(each)?.from ?? base)
    found.push({ task: each, applied, from, to: isLive ? await git.snapshot(folder) : result })
  }
  return { git, found }
}

export async function diff(context: Context, id: string, { stat }: { stat?: boolean }): Promise<TaskDiff> {
  const { git, found } = await spans(context, id)
  const all: TaskDiff = { worktrees: [], patch: '' }
  for (const { task, applied, from, to } of found) {
    const { base, ref } = task.facts.worktree
    const [changes, text] = await Promise.all([git.changes(from, to), git.diff(from, to, { stat })])
    all.worktrees.push({ task: task.id, label: task.label, base, ref, applied, changes })
    // Figures alone do not show where one task's changes end and the next one's begin.
    if (stat && text && found.length > 1) all.patch += `${task.id} (${task.label}):\n`
    all.patch += text
  }
  return all
}

export async function patch(context: Context, id: string): Promise<Buffer> {
  const { git, found } = await spans(context, id)
  const parts: Buffer[] = []
  let maxBytes = git.shadow.settings.limits.diffBytes
  for (const { task, from, to } of found) {
    const part = await patchBetween(git.shadow, from, to, { binary: true, maxBytes })
    maxBytes -= part.length
    if (maxBytes < 0)
      throw new BatonError(
        'limit',
        `The patch of ${task.id} is too large. Use --stat, or: git diff --binary ${from} ${to}`,
      )
    parts.push(part)
  }
  return Buffer.concat(parts)
}

export async function apply(context: Context, id: string, { all }: { all?: boolean }): Promise<Applied[]> {
  const { files, task, isolated } = await find(context, id)
  if (all) {
    const results: Applied[] = []
    for (const each of isolated) results.push(await applyAmongOthers(files, each))
    return results
  }
  if (!isIsolated(task))
    throw new BatonError(
      'invalid',
      `${id} has no worktree, but tasks under it have. To take all: baton apply ${id} --all`,
    )
  if (!hasEnded(task.status))
    throw new BatonError(
      'invalid',
      `${id} has not ended. Wait for it, or stop it and keep its work: baton cancel ${id}`,
    )
  return [await applyOne(files, task)]
}

async function applyOne(files: RunFiles, task: TaskRecord): Promise<Applied> {
  const delivery = files.delivery(task)
  const changes = delivery ? await applyDelivery(await files.git(), delivery) : []
  const which = { task: task.id, label: task.label }
  return changes.length ? { ...which, status: 'applied', changes } : { ...which, status: 'nothing-new' }
}

async function applyAmongOthers(files: RunFiles, task: TaskRecord): Promise<Applied> {
  const which = { task: task.id, label: task.label }
  if (hasEnded(task.status) && (await files.isApplied(task))) return { ...which, status: 'nothing-new' }
  const message = objection(task)
  if (message) return { ...which, status: 'skipped', message }
  try {
    return await applyOne(files, task)
  } catch (error) {
    if (!(error instanceof BatonError && (error.code === 'conflict' || error.code === 'not-found'))) throw error
    return { ...which, status: error.code === 'conflict' ? 'conflict' : 'skipped', message: error.message }
  }
}
