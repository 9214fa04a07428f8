import type { Presence, Run } from '../kernel/run.ts'
import type { Settings } from '../kernel/settings.ts'
import type { Context } from './context.ts'
import { type Announcement, handleOf, type RunHandle } from './handle.ts'
import type { RunOptions } from './plan.ts'
import type { Assembly } from './services.ts'
import { type RunSummary, summariseRun } from './summary.ts'
import { observeWithTraces } from './traces.ts'

/**
 * Works on a run that this process has claimed, and cleans up after it. Never rejects. `stored` are the settings for its
 * log, where those are not the ones that hold on this machine.
 */
export function work(
  context: Context,
  run: Run,
  services: Assembly,
  { stored = services.settings, ...presence }: Partial<Presence> & { stored?: Settings } = {},
): Promise<RunSummary> {
  Object.assign(run.presence, presence)
  const working = async (): Promise<RunSummary> => {
    const flushTraces = await observeWithTraces(run, context.env)
    await run.work(services.kinds, stored)
    await Promise.allSettled([services.close(), flushTraces()])
    if (context.live.get(run.id)?.run === run) context.live.delete(run.id)
    const summary = summariseRun(run.record, false)
    if (!run.broken) return summary
    // What is in memory was not all stored, so it must not be reported as done.
    const message = `${run.broken.message} To go on: baton resume ${run.id}`
    return { ...summary, status: 'paused', reason: { code: 'infra', message }, result: null }
  }
  const done = working()
  context.live.set(run.id, { run, done })
  return done
}

/** Sets to work on a run that this process has claimed, and gives its handle. */
export function runHere(
  context: Context,
  run: Run,
  services: Assembly,
  announcement: Announcement,
  { chatting = false, attended = chatting }: RunOptions,
): RunHandle {
  const done = work(context, run, services, { attended, chatting })
  return handleOf(context, summariseRun(run.record, true), announcement, { run, done })
}
