import { messageOf } from '../kernel/errors.ts'
import type { Event } from '../kernel/events.ts'
import type { Observer, RunEvent } from '../kernel/observers.ts'
import type { Run } from '../kernel/run.ts'
import type { Json } from '../kernel/values.ts'
import type { Context } from './context.ts'
import { controls } from './controls.ts'
import { events, status, wait } from './inspect.ts'
import { type RunStatus, type RunSummary, statusOf } from './summary.ts'

/** What a person should hear as a run starts. */
export interface Announcement {
  /** Who pays, and the budget. Empty if the run has nothing left to do. */
  banner: string
  warnings: string[]
  /** In tokens, if the run's model is one that Baton calls itself. */
  contextWindow?: number
}

/** A run that has started. Each control acts on the root task unless it is given another. */
export interface RunHandle extends Announcement {
  id: string
  /** How the run ended or why it stopped. It never rejects. */
  readonly result: Promise<RunSummary>
  /** Every committed event from the first, with a `created` and an `ended` for each task, until the run stops. */
  events(): AsyncIterable<Event>
  /** Events as they happen, with streamed text and activity, if this process runs it. Gives the function that stops. */
  subscribe(observer: Observer, types?: readonly RunEvent['type'][]): () => void
  status(): Promise<RunStatus>
  send(text: string, task?: string): Promise<void>
  answer(value: Json, task?: string): Promise<void>
  approve(task?: string): Promise<void>
  deny(task?: string): Promise<void>
  interrupt(task?: string): Promise<void>
  cancel(task?: string): Promise<void>
  pause(): Promise<void>
  /** Lets a chat's agent finish instead of waiting for another message. */
  endChat(): Promise<void>
}

/** `here` is given if this process is working on the run. */
export function handleOf(
  context: Context,
  first: RunSummary,
  announcement: Announcement,
  here?: { run: Run; done: Promise<RunSummary> },
): RunHandle {
  const id = first.run
  const control = controls(context)
  const lost = (error: unknown): RunSummary => ({
    ...first,
    status: 'interrupted',
    reason: { code: 'infra', message: messageOf(error) },
  })
  let result = here?.done
  return {
    id,
    ...announcement,
    // On demand, so that a detached run does not keep this process alive.
    get result() {
      result ??= wait(context, id).catch(lost)
      return result
    },
    events: () => events(context, id, { follow: true }),
    subscribe: (observer, types) => here?.run.observers.add(observer, types) ?? (() => {}),
    async status() {
      const run = context.live.get(id)?.run
      return run ? structuredClone(statusOf(run.record, run.tree.all(), true)) : status(context, id)
    },
    send: (text, task = id) => control.send(task, text),
    answer: (value, task = id) => control.answer(task, value),
    approve: (task = id) => control.approve(task),
    deny: (task = id) => control.deny(task),
    interrupt: (task = id) => control.interrupt(task),
    cancel: (task = id) => control.cancel(task),
    pause: () => control.pause(id),
    endChat: async () => context.live.get(id)?.run.endChat(),
  }
}
