// A call may have had children in earlier passes. Each is an attempt at it, whose key is the call's id and a number.
import type { TaskRecord } from '../kernel/task-state.ts'
import { hasEnded } from '../kernel/values.ts'
import { timeoutOf } from './calls.ts'
import type { Result, WorkflowTask } from './events.ts'
import type { Journal } from './journal.ts'
import { type Call, type Earlier, stillHolds } from './reuse.ts'

export const keyOf = ({ id }: Call, attempt: number): string => `${id}/${attempt}`

const callIdOf = ({ key }: TaskRecord) => key.slice(0, key.lastIndexOf('/'))

export function attemptsAt(task: WorkflowTask, call: Call): TaskRecord[] {
  const attempts: TaskRecord[] = []
  for (let child = task.child(keyOf(call, 0)); child; child = task.child(keyOf(call, attempts.length)))
    attempts.push(child)
  return attempts
}

/**
 * What becomes of the last attempt at a call that has no saved answer to take.
 * - `keep`: it gives the result, when it has one.
 * - `revive`: it is an agent that was cancelled only because a script ended, and is told to carry on.
 * - `try`: it is a command that is out of date, unless it was work. A trial tells which.
 * - `replace`: the call is made afresh.
 */
export function fateOf(
  task: WorkflowTask,
  journal: Journal,
  child: TaskRecord,
  call: Call,
): 'keep' | 'revive' | 'try' | 'replace' {
  const saved = journal.saved.get(call.id)
  const wasHeard = saved?.child === child.id
  if (!wasHeard && child.openedSeq > journal.pass.seq) return 'keep'
  const wasDropped = !wasHeard && child.stoppedBy !== undefined && child.stoppedBy !== 'person'
  if (wasDropped && !canRevive(child)) return 'replace'

  const earlier = wasHeard ? saved : standingOf(task, journal, child, call)
  if (!wasHeard && stillHolds(earlier, call, journal)) return wasDropped ? 'revive' : 'keep'
  if (child.kind !== 'command' || !stillHolds({ ...earlier, unsure: undefined }, call, journal)) return 'replace'
  // One that was cut off has only to say so.
  return hasEnded(child.status) ? 'try' : 'keep'
}

const canRevive = ({ kind, status, stoppedBy, startedAt }: TaskRecord) =>
  kind === 'agent' && status === 'cancelled' && stoppedBy === 'runtime' && startedAt !== undefined

/** A child that the script never heard from is judged on the same terms as a saved answer. */
function standingOf(task: WorkflowTask, { pass }: Journal, child: TaskRecord, { request }: Call): Earlier {
  const failed = (hasEnded(child.status) && child.status !== 'completed' && !canRevive(child)) || undefined
  // One that has yet to start has seen nothing that could be out of date.
  const seq = child.startedAt === undefined ? pass.seq : child.openedSeq
  return { seq, failed, timeoutMs: timeoutOf(request), ...changeBy(task, child) }
}

export function changeBy({ run }: WorkflowTask, child: TaskRecord): Pick<Result, 'changed' | 'unsure'> {
  const { worktree } = child.facts
  if (worktree) return worktree.files ? { changed: worktree.applied ? 'workspace' : 'worktree' } : {}
  const found = [child, ...run.tree.descendants(child.id)].map(({ facts }) => facts.changedFiles)
  if (found.includes(true)) return { changed: 'workspace' }
  return found.includes('maybe') ? { changed: 'workspace', unsure: true } : {}
}

/** What earlier passes left unfinished spends nothing until the script asks for it, and loses nothing if that is late. */
export async function shelveUnfinished(task: WorkflowTask, { pass, saved }: Journal): Promise<void> {
  const isLeftOver = (child: TaskRecord) =>
    !hasEnded(child.status) && child.openedSeq < pass.seq && saved.get(callIdOf(child))?.child !== child.id
  await Promise.all(task.children.filter(isLeftOver).map(({ id }) => task.shelve(id, true)))
}

/** Stops, and no longer counts, the children of earlier passes that this one has neither heard from nor waits for. */
export async function retireUnused(task: WorkflowTask, journal: Journal, open: Call[]): Promise<void> {
  if (journal.passes.length === 1) return
  const answered = new Set(journal.entries.map(({ answer }) => answer.child))
  const awaited = new Set(open.map(({ id }) => id))
  for (const child of task.children) {
    const used = child.openedSeq > journal.pass.seq || answered.has(child.id) || awaited.has(callIdOf(child))
    if (!used && !child.replaced) await task.replace(child.id)
  }
}
