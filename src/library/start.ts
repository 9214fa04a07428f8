// Starting a run: refuse all that can be refused, store it, and hand it to an owner.
import { randomBytes } from 'node:crypto'
import { BatonError } from '../kernel/errors.ts'
import { Run } from '../kernel/run.ts'
import { refusals } from '../store/rows.ts'
import { announce } from './announce.ts'
import type { Context } from './context.ts'
import { planDetach, runElsewhere } from './detach.ts'
import type { RunHandle } from './handle.ts'
import { runHere } from './ownership.ts'
import { planRun, type RunOptions } from './plan.ts'
import { type Assembly, assemble, closingOnError } from './services.ts'

/** Starts a run whose root is a task of this kind. */
export async function start(context: Context, kind: string, request: unknown, options: RunOptions): Promise<RunHandle> {
  const { id = `${kind}-${randomBytes(4).toString('hex')}` } = options
  if (!/^\w[\w-]{0,63}$/.test(id))
    throw new BatonError(
      'invalid',
      `--id cannot be ${JSON.stringify(id)}. Use up to 64 letters, digits, - and _, with no - first.`,
    )
  const services = assemble(context, id, await planRun(context, options))

  return closingOnError(services, async () => {
    // This starts the sandbox's trial, which runs while the store opens and the provider loads. `announce` awaits it.
    services.workspace.warnings().catch(() => {})
    const store = await context.store()
    if (await store.run(id)) throw refusals.exists(id)
    const detach = options.detach ? await planDetach(context, services) : undefined
    const { root, announcement } = await prepareRoot(services, kind, request)
    await Run.create(store, id, detach ? await detach.create(root) : services.settings, root)
    if (detach) return runElsewhere(context, services, announcement, detach)
    return runHere(context, await Run.claim(store, id), services, announcement, options)
  })
}

/** A new run's root, if it passes every check. */
export async function prepareRoot(services: Assembly, kind: string, request: unknown) {
  const root = await services.kinds[kind]?.prepare(request)
  if (!root) throw new BatonError('invalid', `There are no tasks of the kind ${kind}.`)
  return { root, announcement: await announce(services) }
}
