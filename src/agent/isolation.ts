// What an agent that works in a folder of its own, a worktree or a copy, does before each turn and at each ending.
import { BatonError, messageOf } from '../kernel/errors.ts'
import type { Facts } from '../kernel/events.ts'
import type { Scope } from '../kernel/scope.ts'
import { failed, hasEnded, type Outcome } from '../kernel/values.ts'
import { isApplied } from '../workspace/git/apply.ts'
import { openGit } from '../workspace/git/index.ts'
import { newWorktreeName, relinkWorktree, repositoryOf, startingPoint } from '../workspace/git/worktree.ts'
import { openCopy, removeCopy } from './isolation-copy.ts'
import type { Services } from './services.ts'
import type { AgentTask } from './spec.ts'
import { applyFor, OwnedWorktree } from './worktree.ts'
import { deliveryOf } from './worktree-fact.ts'

/** Refuses isolation where it cannot work. Otherwise it captures the caller's files now, before the caller goes on. */
export async function planWorktree(services: Services, caller: Scope): Promise<{ tree: string; facts: Facts }> {
  try {
    const git = await openGit(services)
    repositoryOf(git.shadow)
    return { tree: newWorktreeName(), facts: { worktree: { base: await startingPoint(git, caller.tree) } } }
  } catch (error) {
    throw new BatonError('unsupported', `No worktree could be made. ${messageOf(error)}`)
  }
}

/** Called before each turn in a tree, and again after a crash. */
export async function enterTree(task: AgentTask, services: Services): Promise<void> {
  const worktree = OwnedWorktree.of(task.id, task, services)
  if (!worktree) return openCopy(task, services)
  await worktree.open(task.signal)
  if (task.scope.tree) relinkWorktree(await openGit(services), task.scope.tree)
}

/** Called before each ending in a tree, and again after a crash. If the work cannot be saved, the run pauses. */
export async function leaveTree(task: AgentTask, services: Services, outcome: Outcome): Promise<Outcome> {
  const worktree = OwnedWorktree.of(task.id, task, services)
  if (!worktree) return removeCopy(task, services).then(() => outcome)
  if (worktree.owner !== task.id) return closeIfIdle(task, worktree).then(() => outcome)

  const whyKept = await worktree.close()
  if (whyKept) task.say(`Its worktree was saved and also kept, because ${whyKept}.`, 'warning')
  const isToApply = task.spec.worktree?.apply && outcome.status === 'completed'
  const ending = isToApply ? await applyAtEnd(task, services, outcome) : outcome
  return { ...ending, note: await describeWork(task, services, worktree) }
}

/** A person's follow-up can put a task to work in a worktree whose owner has ended, and so will not save it again. */
async function closeIfIdle({ run }: AgentTask, worktree?: OwnedWorktree): Promise<void> {
  if (worktree && hasEnded(run.tree.get(worktree.owner).status)) await worktree.close()
}

async function applyAtEnd(task: AgentTask, services: Services, outcome: Outcome): Promise<Outcome> {
  const [parent] = task.run.tree.ancestors(task.id)
  const target = parent && OwnedWorktree.of(parent.id, task, services)
  try {
    await target?.open()
    await applyFor(task, services, task.id, parent)
    return outcome
  } catch (error) {
    if (!(error instanceof BatonError && ['conflict', 'denied', 'unsupported'].includes(error.code))) throw error
    return failed(error.code, error.message, outcome.value)
  } finally {
    await closeIfIdle(task, target)
  }
}

/** For the parent's model, which cannot see the worktree. */
async function describeWork(task: AgentTask, services: Services, { fact }: OwnedWorktree): Promise<string | undefined> {
  const [parent] = task.run.tree.ancestors(task.id)
  const delivery = deliveryOf(task.record, parent, parent?.scope.tree)
  if (!delivery) return undefined
  const files = fact.files === 1 ? '1 file' : `${fact.files} files`
  if (await isApplied((await openGit(services)).shadow, delivery))
    return fact.files ? `Its changes to ${files} are applied.` : 'It changed no files.'
  const look = `git diff ${delivery.from.slice(0, 12)} ${fact.ref}`
  return `It changed ${files} in its own worktree, not in yours. To take the changes, call apply_changes; to see them: ${look}`
}
