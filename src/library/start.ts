// Starting and resuming. Both refuse what they can before anything is stored, and then hand the run to an owner.
import { randomBytes } from 'node:crypto'
import path from 'node:path'
import type { Flags } from '../config/flags.ts'
import { layer } from '../config/layers.ts'
import { type LoadedConfig, loadConfig } from '../config/load.ts'
import type { Config } from '../config/schema.ts'
import { BatonError } from '../kernel/errors.ts'
import { Run } from '../kernel/run.ts'
import type { Settings } from '../kernel/settings.ts'
import { type Json, tokensOf } from '../kernel/values.ts'
import { nameOf } from '../models/index.ts'
import { refusals } from '../store/rows.ts'
import { announce } from './announce.ts'
import type { Context } from './context.ts'
import { type Detachment, planDetach } from './detach.ts'
import { type Announcement, handleOf, type RunHandle } from './handle.ts'
import { findRun, summary } from './inspect.ts'
import { tendClaimed, work } from './ownership.ts'
import { type Assembly, assemble } from './services.ts'
import { newSettings, overlay, parseFlags, workspaceAt } from './settings.ts'
import { summariseRun } from './summary.ts'

export interface ResumeOptions extends Flags {
  /** The workspace; on `resume`, where it has moved to. */
  cwd?: string
  /** Leave it running in another process: in the background, or on a worker where there is a cluster. */
  detach?: boolean
  /** The caller will answer questions and approvals, so the run waits for them. */
  attended?: boolean
  /** The root agent waits for the next message instead of ending, until `endChat`. */
  chatting?: boolean
  /** Tool servers besides the config's. They may hold keys, so they are not stored: give them again on `resume`. */
  mcpServers?: Config['mcpServers']
}

export interface RunOptions extends ResumeOptions {
  /** Letters, digits, `-` and `_`. One that exists is refused. */
  id?: string
}

/** Starts a run whose root is a task of this kind. */
export async function start(context: Context, kind: string, request: unknown, options: RunOptions): Promise<RunHandle> {
  const { id = `${kind}-${randomBytes(4).toString('hex')}` } = options
  if (!/^\w[\w-]{0,63}$/.test(id))
    throw new BatonError(
      'invalid',
      `--id cannot be ${JSON.stringify(id)}. Use up to 64 letters, digits, - and _, with no - first.`,
    )
  const { services, loaded } = await plan(context, id, options)

  return closingOnError(services, async () => {
    const store = await context.store()
    if (await store.run(id)) throw refusals.exists(id)
    const detach = options.detach ? await planDetach(context, services) : undefined
    const { root, announcement } = await draft(services, loaded, kind, request)
    await Run.create(store, id, detach ? await detach.create(root) : services.settings, root)
    if (!detach) return begin(context, await Run.claim(store, id), services, announcement, options)
    return leave(context, services, announcement, detach)
  })
}

/** A new run's settings and parts. The caller closes them. */
export async function plan(context: Context, id: string, options: RunOptions) {
  const { model } = context.options
  const flags = parseFlags({ ...options, model: options.model ?? (typeof model === 'object' ? nameOf(model) : model) })
  const cwd = workspaceAt(path.resolve(context.cwd, options.cwd ?? '.'))
  const loaded = await configFor(context, cwd, options)
  return { loaded, services: assemble(context, id, newSettings(cwd, flags, loaded.config, context.env), loaded) }
}

/** A new run's root, if it passes every check. */
export async function draft(services: Assembly, loaded: LoadedConfig, kind: string, request: unknown) {
  const root = await services.kinds[kind]?.prepare(request)
  if (!root) throw new BatonError('invalid', `There are no tasks of the kind ${kind}.`)
  return { root, announcement: await announce(services, loaded) }
}

/** Carries a run on. `order` is a message for its root, and so also reopens one that has finished. */
export async function resume(
  context: Context,
  id: string,
  options: ResumeOptions,
  order?: (services: Assembly) => Promise<Json>,
): Promise<RunHandle> {
  const flags = parseFlags(options)
  const store = await context.store()
  const { record, owned } = await findRun(store, id)
  const finished = !record.unfinished && !order && !options.chatting && !(await store.mail(id)).length
  if (finished) return handleOf(context, summariseRun(record, owned), { banner: '', warnings: [] })

  const { cluster, ...stored } = record.settings
  const folder = options.cwd ? path.resolve(context.cwd, options.cwd) : stored.cwd
  // Files that are with the workers stay there, so any machine can queue the run again.
  const staysAway = cluster && options.detach && !options.cwd
  const cwd = staysAway ? folder : workspaceAt(folder, `If it has moved: baton resume ${id} -C NEW_FOLDER`)
  const loaded = await configFor(context, cwd, options)
  const services = assemble(context, id, overlay({ ...stored, cwd }, flags, loaded.config, context.env), loaded)

  return closingOnError(services, async () => {
    const detach = options.detach ? await planDetach(context, services) : undefined
    const data = await order?.(services)
    const announcement = await announce(services, loaded, tokensOf(record.usage))
    const run = await Run.claim(store, id)
    let queueWith: Settings | undefined
    try {
      if (detach) queueWith = await detach.resume(run)
      else if (run.settings.cluster) await (await import('./cluster/results.ts')).bringHome(context, services, run)
      if (data !== undefined) await store.post(id, { type: 'send', task: id, text: '', delivery: 'turn', data })
    } catch (error) {
      await run.release()
      throw error
    }
    if (!detach) return begin(context, run, services, announcement, options)
    await tendClaimed(context, run, services, queueWith)
    return leave(context, services, announcement, detach)
  })
}

async function configFor({ home }: Context, cwd: string, { mcpServers, detach }: ResumeOptions): Promise<LoadedConfig> {
  if (mcpServers && detach)
    throw new BatonError('unsupported', 'A detached run cannot be given mcpServers. Put them in config.json.')
  const loaded = await loadConfig(home, cwd)
  return mcpServers ? { ...loaded, config: layer(loaded.config, { mcpServers }) } : loaded
}

function begin(context: Context, run: Run, services: Assembly, announcement: Announcement, options: ResumeOptions) {
  const { chatting = false, attended = chatting } = options
  const done = work(context, run, services, { attended, chatting })
  return handleOf(context, summariseRun(run.record, true), announcement, { run, done })
}

async function leave(context: Context, services: Assembly, announcement: Announcement, detach: Detachment) {
  await detach.go()
  await services.close()
  return handleOf(context, await summary(context, services.run), announcement)
}

export async function closingOnError<T>(services: Assembly, use: () => Promise<T>): Promise<T> {
  try {
    return await use()
  } catch (error) {
    await services.close()
    throw error
  }
}
