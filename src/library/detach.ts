import { spawn } from 'node:child_process'
import { once } from 'node:events'
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import { packageFile } from '../kernel/package.ts'
import type { Context } from './context.ts'

/** Refuses a run that cannot leave this process. Otherwise gives the step that hands it over once it is stored. */
export async function planDetach({ options, env, home }: Context, services: Services): Promise<() => Promise<void>> {
  if (typeof options.model === 'object' || options.tools?.length || options.providers?.length || options.store)
    throw new BatonError(
      'unsupported',
      'A detached run cannot use a model, tool, provider or store that exists only in this process.',
    )
  return async () => {
    const owner = spawn(process.execPath, [packageFile('dist/baton.js'), 'resume', services.run], {
      env: { ...env, BATON_HOME: home },
      detached: true,
      stdio: 'ignore',
    })
    await once(owner, 'spawn')
    owner.unref()
  }
}
