// The services of a queued run: the usual ones, held to the machine's ceiling and working in a checkout.
import os from 'node:os'
import path from 'node:path'
import type { Family, Services } from '../agent/services.ts'
import { BatonError, messageOf } from '../kernel/errors.ts'
import type { Run } from '../kernel/run.ts'
import type { Departure, Settings } from '../kernel/settings.ts'
import { announce } from '../library/announce.ts'
import type { Context } from '../library/context.ts'
import { type Assembly, assemble } from '../library/services.ts'
import type { PostgresStore } from '../store/postgres.ts'
import { once } from '../util/once.ts'
import { randomName, realPath } from '../workspace/paths.ts'
import { admit, allowsAgent, type Machine } from './ceiling.ts'
import { Checkout } from './checkout.ts'
import { writeToRoot } from './files.ts'
import { tellOfMove } from './moving.ts'
import { clusterOf } from './store.ts'

interface Host {
  machine: Machine
  /** The worker's name, for the log. */
  name: string
  /** A new folder for all the run's files. It goes when the services close. */
  folder: string
}

/**
 * The checkout is made and set up when the first task needs it, inside the run's work. So a run that was paused or
 * cancelled costs none, a person can stop a long setup, and a setup that kills its worker counts as a crash.
 */
export function checkoutServices(
  context: Context,
  store: PostgresStore,
  run: Run,
  departure: Departure,
  { machine, name, folder }: Host,
) {
  const checkout = new Checkout(store, run, departure, folder)
  const { settings, env, warnings } = admit(run.settings, machine, checkout.root)
  const loaded = { config: machine.config, trusted: false, warnings }
  const checkpoints = (own: Services): Family => ({
    aroundChange: (task, work, _file, into = task.record) => checkout.aroundChange(own, task, work, into),
  })
  const sealed = machine.sandbox !== 'full-access'
  const services = assemble(
    { ...context, env },
    run.id,
    { ...loaded, settings },
    { more: [checkpoints], folder, sealed },
  )
  const closing = new AbortController()
  const arrivedAfter = run.record.seq

  async function prepare(): Promise<void> {
    await run.commit()
    await checkout.open(services)
    const told = await announce(services)
    closing.signal.throwIfAborted()
    await writeToRoot(run, { type: 'said', level: 'info', text: `On the worker ${name}: ${told.banner}` })
    for (const text of told.warnings) await writeToRoot(run, { type: 'said', level: 'warning', text })
    if (settings.setup) await writeToRoot(run, { type: 'said', level: 'info', text: 'Setting up its checkout.' })
    await checkout.setUp(services, closing.signal)
    services.setUpAt = Date.now()
  }
  let preparing: Promise<void> | undefined
  const ready = once(() => {
    preparing = prepare()
    return preparing.catch((error) => {
      const goOn = `To try again: baton resume ${run.id} --detach`
      throw new BatonError('unavailable', `The worker ${name} cannot run it. ${messageOf(error)}\n${goOn}`)
    })
  })

  for (const [key, kind] of Object.entries(services.kinds))
    services.kinds[key] = {
      ...kind,
      async run(task) {
        await task.attempt.until(ready())
        tellOfMove(task, services, arrivedAfter)
        return kind.run(task)
      },
      async finish(task, outcome) {
        // A task that was cancelled before it ran here has a worktree to account for.
        if (task.scope.tree) await checkout.open(services)
        return kind.finish?.(task, outcome) ?? outcome
      },
    }

  const { provider, close } = services
  services.provider = async (agent) => {
    if (allowsAgent(machine, agent)) return provider(agent)
    throw new BatonError(
      'denied',
      `A worker runs ${JSON.stringify(agent)} only if it was started with --allow-agent and that name.`,
    )
  }
  services.close = async () => {
    closing.abort()
    await preparing?.catch(() => {})
    await close()
    await checkout.remove()
  }
  // The log keeps what the run asked for and where it came from, and the model that it got if it named none.
  const stored: Settings = { ...run.settings, model: settings.model, cluster: { ...departure, declined: undefined } }
  return { services, stored, checkout }
}

/** The parts for carrying out a person's command, which starts no work and so needs no key and no permission. */
export async function servicesForCommands(context: Context, run: Run, departure: Departure): Promise<Assembly> {
  const machine: Machine = { sandbox: 'read-only', network: false, config: {}, env: context.env, agents: [] }
  const store = await clusterOf(context)
  const folder = path.join(realPath(context.home), 'checkouts', `${run.id}.${randomName()}`)
  return checkoutServices(context, store, run, departure, { machine, name: os.hostname(), folder }).services
}
