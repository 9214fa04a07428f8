// Starting and resuming. Both refuse what they can before anything is stored, and then hand the run to an owner.
import { randomBytes } from 'node:crypto'
import path from 'node:path'
import { definitionWarnings } from '../agent/definitions/index.ts'
import { chooseAgent } from '../agent/prepare.ts'
import type { Flags } from '../config/flags.ts'
import { type LoadedConfig, loadConfig } from '../config/load.ts'
import { BatonError } from '../kernel/errors.ts'
import { Run } from '../kernel/run.ts'
import { type Json, tokensOf } from '../kernel/values.ts'
import { nameOf } from '../models/index.ts'
import { refusals } from '../store/rows.ts'
import type { Context } from './context.ts'
import { planDetach } from './detach.ts'
import { type Announcement, handleOf, type RunHandle } from './handle.ts'
import { findRun, summary } from './inspect.ts'
import { work } from './ownership.ts'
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
  const { model } = context.options
  const flags = parseFlags({ ...options, model: options.model ?? (typeof model === 'object' ? nameOf(model) : model) })
  const cwd = workspaceAt(path.resolve(context.cwd, options.cwd ?? '.'))
  const loaded = await loadConfig(context.home, cwd)
  const services = assemble(context, id, newSettings(cwd, flags, loaded.config, context.env), loaded)

  return closingOnError(services, async () => {
    const store = await context.store()
    if (await store.run(id)) throw refusals.exists(id)
    const root = await services.kinds[kind]?.prepare(request)
    if (!root) throw new BatonError('invalid', `There are no tasks of the kind ${kind}.`)
    const announcement = await announce(services, loaded, flags.budgetUsd)
    const detach = options.detach ? await planDetach(context, services) : undefined
    await Run.create(store, id, services.settings, root)
    if (!detach) return begin(context, await Run.claim(store, id), services, announcement, options)
    return leave(context, services, announcement, detach)
  })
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

  const folder = options.cwd ? path.resolve(context.cwd, options.cwd) : record.settings.cwd
  const cwd = workspaceAt(folder, `If it has moved: baton resume ${id} -C NEW_FOLDER`)
  const loaded = await loadConfig(context.home, cwd)
  const services = assemble(
    context,
    id,
    overlay({ ...record.settings, cwd }, flags, loaded.config, context.env),
    loaded,
  )

  return closingOnError(services, async () => {
    const data = await order?.(services)
    const announcement = await announce(services, loaded, flags.budgetUsd, tokensOf(record.usage))
    const detach = options.detach ? await planDetach(context, services) : undefined
    const run = await Run.claim(store, id)
    try {
      if (data !== undefined) await store.post(id, { type: 'send', task: id, text: '', delivery: 'turn', data })
    } catch (error) {
      await run.release()
      throw error
    }
    if (!detach) return begin(context, run, services, announcement, options)
    await run.tend(services.kinds, services.settings)
    if (run.broken) throw run.broken
    return leave(context, services, announcement, detach)
  })
}

function begin(context: Context, run: Run, services: Assembly, announcement: Announcement, options: ResumeOptions) {
  const { chatting = false, attended = chatting } = options
  const done = work(context, run, services, { attended, chatting })
  return handleOf(context, summariseRun(run.record, true), announcement, { run, done })
}

async function leave(context: Context, services: Assembly, announcement: Announcement, detach: () => Promise<void>) {
  await detach()
  await services.close()
  return handleOf(context, await summary(context, services.run), announcement)
}

async function closingOnError<T>(services: Assembly, use: () => Promise<T>): Promise<T> {
  try {
    return await use()
  } catch (error) {
    await services.close()
    throw error
  }
}

/** Says who pays and up to what, having made sure that they can. */
async function announce(
  services: Assembly,
  loaded: LoadedConfig,
  askedUsd?: number | null,
  spent = 0,
): Promise<Announcement> {
  const provider = await services.provider((await chooseAgent(services)).providerName)
  await provider.check?.(services, undefined)
  // A server that cannot be reached is better refused now than found in the middle of the work.
  if (Object.keys(services.config.mcpServers ?? {}).length) await services.tools()
  const { payer, priced } = (await provider.billing?.(services)) ?? { payer: provider.name, priced: false }
  if (askedUsd && !priced) {
    const remedy = 'Use --budget-tokens, or give its price under `models` in config.json.'
    throw new BatonError(
      'invalid',
      `--budget-usd cannot be kept, because the price of ${payer} is not known. ${remedy}`,
    )
  }
  const { budgetUsd, budgetTokens, budgetTimeMs } = services.settings
  const limits = [
    priced && budgetUsd !== null && `$${budgetUsd}`,
    budgetTokens !== null && `${budgetTokens} tokens${spent ? ` (${spent} spent)` : ''}`,
    budgetTimeMs !== null && `${budgetTimeMs / 1000} s`,
  ].filter(Boolean)
  const none = priced ? 'no budget' : 'no budget (its price is unknown; --budget-tokens sets one)'
  const banner = `${services.run} runs on ${payer}, with ${limits.length ? `a budget of ${limits.join(', ')}` : none}.`
  return {
    banner,
    warnings: [...loaded.warnings, ...(await definitionWarnings(services)), ...services.workspace.warnings()],
  }
}
