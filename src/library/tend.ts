// Carrying out a person's commands for a run that no process is working on. No work starts.
import { loadConfig } from '../config/load.ts'
import { BatonError } from '../kernel/errors.ts'
import { Run } from '../kernel/run.ts'
import type { Settings } from '../kernel/settings.ts'
import type { Context } from './context.ts'
import { findRun } from './inspect.ts'
import { type Assembly, assemble } from './services.ts'

/** Carries out the mail of a run that has no owner. If it has just got one, that one does it. */
export async function tend(context: Context, id: string): Promise<void> {
  const store = await context.store()
  const { settings } = (await findRun(store, id)).record
  const services = assemble(context, id, { ...(await loadConfig(context.home, settings.cwd)), settings })
  try {
    await tendClaimed(context, await Run.claim(store, id), services)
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
