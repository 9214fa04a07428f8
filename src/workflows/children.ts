// The calls that a child task carries out: agent(), sh() and goal().
import { labelOf, prepareAgent, spawnAgent } from '../agent/prepare.ts'
import type { Blueprint } from '../kernel/kind.ts'
import type { Ending, TaskRecord } from '../kernel/task-state.ts'
import type { Outcome } from '../kernel/values.ts'
import { agentRequest } from './agents.ts'
import { attemptsAt, changeBy, fateOf, keyOf } from './attempts.ts'
import type { Request } from './calls.ts'
import type { Result, WorkflowTask } from './events.ts'
import type { Call } from './reuse.ts'
import type { Scene } from './scene.ts'

type ChildRequest = Request<'agent' | 'sh' | 'goal'>

/** A child that is at work on a call. */
interface Assignment {
  child: string
  /** The position in its log of the message whose answer is the call's result. */
  input: number
}

/** The task is repeated for a provider that keeps no history. */
const carryOn = (prompt: string) =>
  `You were stopped before you had finished. Files may have changed since. Carry on with your task, which was:\n\n${prompt}`

/** Finds the child that is at work on the call, or sets one to work. */
export async function assign(scene: Scene, call: Call, request: ChildRequest): Promise<Assignment> {
  const { task, journal } = scene
  const attempts = attemptsAt(task, call)
  const last = attempts.at(-1)
  const fate = last && fateOf(task, journal, last, call)
  if (last && (fate === 'keep' || fate === 'revive')) return takeUp(scene, last, request, fate === 'revive')

  // A command that was cancelled during its trial never began, and left the doubt about the attempt before it open.
  const begun = attempts.findLast(({ startedAt }) => startedAt !== undefined)
  const isToTry = begun && fateOf(task, journal, begun, call) === 'try'
  const earlier = isToTry ? (await task.wait(begun.id, 0)).outcome : undefined
  const blueprint = await blueprintFor(scene, request, earlier)
  if (last) await task.replace(last.id)
  const key = keyOf(call, attempts.length)
  const placed = { ...blueprint, facts: { ...blueprint.facts, phase: call.phase } }
  return { child: request.op === 'agent' ? spawnAgent(task, key, placed) : task.spawn(key, placed), input: 0 }
}

async function takeUp({ task, journal }: Scene, child: TaskRecord, request: ChildRequest, revive: boolean) {
  const { id } = child
  if (child.replaced) await task.reinstate(id)
  await task.shelve(id, false)
  // Only an order can have revived an agent.
  if (request.op !== 'agent' || journal.passes.length === 1) return { child: id, input: 0 }
  if (revive)
    await task.send(id, { text: carryOn(request.prompt), delivery: 'turn', schema: request.options.schema }, 'runtime')
  const revival = (await task.read(id)).findLast(
    (event) => event.type === 'message' && event.delivery === 'turn' && event.source.from === 'runtime',
  )
  return { child: id, input: revival?.n ?? 0 }
}

async function blueprintFor(
  { task, services, warn }: Scene,
  request: ChildRequest,
  earlier?: Outcome,
): Promise<Blueprint> {
  if (request.op === 'agent') return prepareAgent(services, await agentRequest(services, request, warn), task)
  const { label, phase, cache, ...options } = request.options
  const blueprint = await (request.op === 'sh'
    ? task.run.kind('command').prepare({ command: request.command, ...options, earlier }, task)
    : task.run.kind('goal').prepare({ objective: request.objective, ...options }, task))
  return label ? { ...blueprint, label: labelOf(label) } : blueprint
}

export function resultOfChild(task: WorkflowTask, assignment: Assignment, request: ChildRequest): Promise<Result> {
  const { child, input } = assignment
  const timeoutMs = request.op === 'agent' && request.options.timeoutMs
  const ending = timeoutMs ? waitAtMost(task, assignment, timeoutMs) : task.wait(child, input)
  return ending.then(({ outcome }) => ({
    child,
    ...changeBy(task, task.run.tree.get(child)),
    ...resultOf(request.op, outcome),
  }))
}

function resultOf(op: ChildRequest['op'], outcome: Outcome): Result {
  const { value } = outcome
  const timedOut = op === 'sh' && (value as { timedOut?: true } | undefined)?.timedOut
  if (outcome.status === 'completed') return { value, failed: timedOut || undefined }
  if (op === 'agent') return { failed: true }
  if (op === 'sh' && value) return { value, failed: true }
  return { error: `${op}() ${outcome.status}: ${outcome.reason.message}`, failed: true }
}

/** The time counts from when the agent gets its slot, so that a long queue fails nobody. */
async function waitAtMost(task: WorkflowTask, { child, input }: Assignment, ms: number): Promise<Ending> {
  const { tree } = task.run
  const failure = { code: 'timeout', message: `It did not finish within its timeoutMs of ${ms / 1000} s.` }
  let timer: NodeJS.Timeout | undefined
  const startClock = () => {
    if (tree.get(child).status === 'running')
      timer ??= setTimeout(() => task.stop(child, { failure }).catch(() => {}), ms)
  }
  const unwatch = tree.watch(child, startClock)
  startClock()
  try {
    return await task.wait(child, input)
  } finally {
    unwatch()
    clearTimeout(timer)
  }
}
