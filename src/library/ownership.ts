import { loadConfig } from '../config/load.ts'
import { BatonError } from '../kernel/errors.ts'
import { type Presence, Run } from '../kernel/run.ts'
import type { Settings } from '../kernel/settings.ts'
import type { Context } from './context.ts'
import { type Announcement, handleOf, type RunHandle } from './handle.ts'
import { findRun } from './inspect.ts'
import type { RunOptions } from './plan.ts'
import { type Assembly, assemble } from './services.ts'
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

/** The parts of a stored run, for acting on it without working on it. The caller closes them. */
async function servicesOf(context: Context, id: string): Promise<Assembly> {
  const { settings } = (await findRun(await context.store(), id)).record
  return assemble(context, id, { ...(await loadConfig(context.home, settings.cwd)), settings })
}

/** Carries out the mail of a run that has no owner. If it has just got one, that one does it. */
export async function tend(context: Context, id: string): Promise<void> {
  const services = await servicesOf(context, id)
  try {
    await tendClaimed(context, await Run.claim(await context.store(), id), services)
  } catch (error) {
    if (!(error instanceof BatonError && (error.code === 'owned' || error.code === 'fenced'))) throw error
  } finally {
    await services.close()
  }
}

/** Carries out the mail of a run that this process has claimed, and gives the run up, queued if `queueWith` says how. */
export async function tendClaimed(context: Context, run: Run, services: Assembly, queueWith?: Settings): Promise<void> {
  const { cluster } = queueWith ?? run.settings
  // Cancelling a task saves its worktree, and the files of a run that is with the workers are not in this workspace.
  const away =
    cluster && (await (await import('../cluster/checkout-services.ts')).servicesForCommands(context, run, cluster))
  await run.tend((away ?? services).kinds, queueWith)
  await away?.close()
  if (run.broken) throw run.broken
}
