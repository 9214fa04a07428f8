// The calls that a child task carries out: agent(), sh() and goal(). A child's key is its call's id and an attempt.
import { labelOf, prepareAgent, spawnAgent } from '../agent/prepare.ts'
import type { Services } from '../agent/services.ts'
import type { Blueprint } from '../kernel/kind.ts'
import type { Ending, TaskRecord } from '../kernel/task-state.ts'
import { hasEnded } from '../kernel/values.ts'
import { agentRequest, withRemedy } from './agents.ts'
import { type Request, timeoutOf } from './calls.ts'
import { changeBy } from './changes.ts'
import type { Result, WorkflowTask } from './events.ts'
import type { Journal } from './journal.ts'
import { type Call, stillHolds } from './reuse.ts'

type ChildCall = Call<Request<'agent' | 'sh' | 'goal'>>

export interface Scene {
  task: WorkflowTask
  services: Services
  journal: Journal
  /** Says it once in the workflow's life. */
  warn(text: string): void
}

export function attemptsAt(task: WorkflowTask, { id }: Call): TaskRecord[] {
  const attempts: TaskRecord[] = []
  for (let child = task.child(`${id}/0`); child; child = task.child(`${id}/${attempts.length}`)) attempts.push(child)
  return attempts
}

/** The id of the child that is at work on the call, started if need be. */
export async function childFor(scene: Scene, call: ChildCall): Promise<string> {
  const { task } = scene
  const attempts = attemptsAt(task, call)
  const last = attempts.at(-1)
  if (last && serves(scene, last, call)) {
    if (last.replaced) await task.reinstate(last.id)
    return last.id
  }
  const key = `${call.id}/${attempts.length}`
  const blueprint = await blueprintFor(scene, call)
  if (last) await task.replace(last.id)
  const placed = { ...blueprint, facts: { ...blueprint.facts, phase: call.phase } }
  return call.request.op === 'agent' ? spawnAgent(task, key, placed) : task.spawn(key, placed)
}

/** A child that an earlier pass started and never heard from is kept on the same terms as a saved answer. */
function serves({ task, journal }: Scene, child: TaskRecord, call: Call): boolean {
  const { pass, saved } = journal
  if (saved.get(call.id)?.child === child.id) return false
  if (child.openedSeq > pass.seq) return true
  const { status, stoppedBy = 'person' } = child
  if (stoppedBy !== 'person') return false
  const failed = (hasEnded(status) && status !== 'completed') || undefined
  // One that has yet to start has seen nothing that could be out of date.
  const seq = child.startedAt === undefined ? pass.seq : child.openedSeq
  return stillHolds({ seq, failed, changed: changeBy(task, child), timeoutMs: timeoutOf(call.request) }, call, journal)
}

/** Stops, and no longer counts, the children of earlier passes that this one has neither heard from nor waits for. */
export async function retireUnused({ task, journal }: Scene, open: Call[], which: 'unfinished' | 'all'): Promise<void> {
  if (journal.passes.length === 1) return
  const answered = new Set(journal.entries.map(({ answer }) => answer.child))
  const awaited = new Set(open.map(({ id }) => id))
  for (const { id, key, status, replaced, openedSeq } of task.children) {
    const used = openedSeq > journal.pass.seq || answered.has(id) || awaited.has(key.slice(0, key.lastIndexOf('/')))
    if (!used && !replaced && (which === 'all' || !hasEnded(status))) await task.replace(id)
  }
}

async function blueprintFor({ task, services, warn }: Scene, { request }: ChildCall): Promise<Blueprint> {
  if (request.op === 'agent')
    return prepareAgent(services, agentRequest(services, request, warn), task).catch(withRemedy)
  const { label, phase, cache, ...options } = request.options
  const blueprint = await (request.op === 'sh'
    ? task.run.kind('command').prepare({ command: request.command, ...options }, task)
    : task.run.kind('goal').prepare({ objective: request.objective, ...options }, task))
  return label ? { ...blueprint, label: labelOf(label) } : blueprint
}

export async function resultOfChild(task: WorkflowTask, id: string, { request }: ChildCall): Promise<Result> {
  const timeoutMs = request.op === 'agent' && request.options.timeoutMs
  const { outcome } = await (timeoutMs ? waitAtMost(task, id, timeoutMs) : task.wait(id, 0))
  const { value } = outcome
  const result = { child: id, changed: changeBy(task, task.run.tree.get(id)) }
  const timedOut = request.op === 'sh' && (value as { timedOut?: true } | undefined)?.timedOut
  if (outcome.status === 'completed') return { ...result, value, failed: timedOut || undefined }
  if (request.op === 'agent') return { ...result, failed: true }
  if (request.op === 'sh' && value) return { ...result, value, failed: true }
  return { ...result, error: `${request.op}() ${outcome.status}: ${outcome.reason.message}`, failed: true }
}

/** The time counts from when the agent gets its slot, so that a long queue fails nobody. */
async function waitAtMost(task: WorkflowTask, id: string, ms: number): Promise<Ending> {
  const { tree } = task.run
  const failure = { code: 'timeout', message: `It did not finish within its timeoutMs of ${ms / 1000} s.` }
  let timer: NodeJS.Timeout | undefined
  const startClock = () => {
    if (tree.get(id).startedAt !== undefined) timer ??= setTimeout(() => task.stop(id, { failure }).catch(() => {}), ms)
  }
  const unwatch = tree.watch(id, startClock)
  startClock()
  try {
    return await task.wait(id, 0)
  } finally {
    unwatch()
    clearTimeout(timer)
  }
}
