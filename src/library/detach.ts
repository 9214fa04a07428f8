import { BatonError } from '../kernel/errors.ts'
import type { Blueprint } from '../kernel/kind.ts'
import type { Run } from '../kernel/run.ts'
import type { Settings } from '../kernel/settings.ts'
import { type Context, hasCluster } from './context.ts'
import { type Announcement, handleOf, type RunHandle } from './handle.ts'
import { summary } from './inspect.ts'
import type { Assembly } from './services.ts'

/** A run's way into another process. The first two send ahead what it will need, and give the settings to store. */
export interface Detachment {
  create(root: Blueprint): Promise<Settings>
  resume(run: Run): Promise<Settings>
  /** Hands it over, once it is stored. */
  go(): Promise<void>
}

export function refuseOwnParts({ options }: Context): void {
  if (typeof options.model === 'object' || options.tools?.length || options.providers?.length || options.store)
    throw new BatonError(
      'unsupported',
      'A detached run cannot use a model, tool, provider or store that exists only in this process.',
    )
}

/** To be called before anything is checked, since a run for workers is not held to what this machine has. */
export async function planDetach(context: Context, services: Assembly): Promise<Detachment> {
  refuseOwnParts(context)
  if (hasCluster(context)) return (await import('../cluster/queueing.ts')).planQueueing(context, services)
  const settings = async () => services.settings
  const go = async () => (await import('./background.ts')).startOwner(context, services)
  return { create: settings, resume: settings, go }
}

/** Hands a stored run to another process, and gives its handle. */
export async function runElsewhere(
  context: Context,
  services: Assembly,
  announcement: Announcement,
  detach: Detachment,
): Promise<RunHandle> {
  await detach.go()
  await services.close()
  return handleOf(context, await summary(context, services.run), announcement)
}
