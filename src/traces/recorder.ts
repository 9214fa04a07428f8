// Turns what a run's observers see into spans: the run's, one for each stretch of a task's work, requests and calls.
import type {} from '../agent/events.ts'
import { RUN_LOG } from '../kernel/events.ts'
import type { RunEvent } from '../kernel/observers.ts'
import type { Run } from '../kernel/run.ts'
import { addUsage, hasEnded, NO_USAGE, type Outcome, type Usage } from '../kernel/values.ts'
import {
  describeCall,
  describeRequest,
  describeRun,
  describeTask,
  messageAttributes,
  usageAttributes,
} from './conventions.ts'
import type { Description, Step } from './protocol.ts'

/** The events that show a task at work. Its span begins with the first of them, and so leaves out its time in the queue. */
const OBSERVED = ['heard', 'noted', 'activity', 'spent', 'requested', 'called', 'agent.activity', 'ended'] as const

/** A task's work from its first step, or from a resume, to its ending or the next pause. It is one span. */
interface Stretch {
  /** A vendor's spending has no request to go with, and so goes on the agent's span. */
  spent?: Usage
  requested?: true
  inputs: string[]
}

/** Observes a run that is about to work. Gives the function that stops, and ends the spans that are still open. */
export function record(run: Run, send: (step: Step) => void, withContent: boolean): () => void {
  const open = new Map<string, Stretch>()

  function stretchOf(id: string, at: number): Stretch {
    const known = open.get(id)
    if (known) return known
    const task = run.tree.get(id)
    if (task.parent !== null) stretchOf(task.parent, at)
    send({ type: 'open', key: id, parent: task.parent ?? RUN_LOG, at, ...describeTask(run, task) })
    const stretch = { inputs: [] }
    open.set(id, stretch)
    return stretch
  }

  function close(id: string, at: number, outcome?: Outcome): void {
    const { spent, requested, inputs } = stretchOf(id, at)
    const { kind, label } = run.tree.get(id)
    const error = outcome?.status === 'failed' ? outcome.reason.code : undefined
    const attributes = {
      'baton.status': outcome?.status ?? 'paused',
      ...(spent && !requested && usageAttributes(spent)),
      ...(withContent && { 'baton.task.label': label }),
      ...(withContent && kind === 'agent' && messageAttributes(inputs, outcome?.value, error !== undefined)),
    }
    open.delete(id)
    send({ type: 'close', key: id, at, attributes, error })
  }

  function within(parent: string, at: number, ms: number, description: Description, error?: string): void {
    const from = at - Math.floor(ms)
    stretchOf(parent, from)
    send({ type: 'whole', parent, from, at, error, ...description })
  }

  function observe(event: RunEvent): void {
    const { task } = event
    const at = 'at' in event ? event.at : Date.now()
    switch (event.type) {
      case 'requested':
        within(task, at, event.ms, describeRequest(task, event.model, event.usage), event.fault)
        stretchOf(task, at).requested = true
        return
      case 'called':
      case 'agent.activity': {
        if (!('tool' in event)) return
        const { ms, call } = event.type === 'called' ? event : { ms: 0, call: undefined }
        const description = describeCall(event.tool, call, withContent ? event : undefined)
        within(task, at, ms, description, event.error && 'tool_error')
        return
      }
      case 'ended':
        close(task, at, event.outcome)
        return
      case 'activity':
        if (!event.waiting) stretchOf(task, at)
        return
      case 'spent': {
        const stretch = stretchOf(task, at)
        stretch.spent = addUsage(stretch.spent ?? NO_USAGE, event.usage)
        return
      }
      case 'heard': {
        const { inputs } = stretchOf(task, at)
        for (const n of withContent ? event.messages : []) {
          const message = run.scheduler.active(task)?.log[n]
          if (message?.type === 'message' && message.text) inputs.push(message.text)
        }
        return
      }
      case 'noted':
        // A finished task is noted when its worktree is applied or removed.
        if (!hasEnded(run.tree.get(task).status)) stretchOf(task, at)
    }
  }

  const began = Date.now()
  send({ type: 'open', key: RUN_LOG, at: began, ...describeRun(run) })
  // A script writes nothing before it starts its children, and may be resumed among them.
  if (run.record.kind !== 'agent') stretchOf(run.id, began)
  const unobserve = run.observers.add(observe, OBSERVED)

  return () => {
    unobserve()
    const at = Date.now()
    for (const id of [...open.keys()].reverse()) close(id, at)
    const { outcome, pause, state, unfinished, usage } = run.record
    // A run that a worker hands over is queued again, and was never paused.
    const status = (!unfinished && outcome?.status) || (state === 'queued' ? 'waiting' : 'paused')
    const attributes = { 'baton.status': status, 'baton.pause.code': pause?.code, ...usageAttributes(usage, 'baton') }
    const error = outcome?.status === 'failed' ? outcome.reason.code : undefined
    send({ type: 'close', key: RUN_LOG, at, attributes, error })
  }
}
