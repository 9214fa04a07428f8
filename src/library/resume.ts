// Resuming a run: refuse all that can be refused before touching it, and hand it to an owner.
import path from 'node:path'
import type { ParsedFlags } from '../config/flags.ts'
import { BatonError } from '../kernel/errors.ts'
import { Run } from '../kernel/run.ts'
import type { RunRecord } from '../kernel/run-state.ts'
import type { Settings } from '../kernel/settings.ts'
import { type Json, tokensOf } from '../kernel/values.ts'
import type { ScriptSource } from '../workflows/script/find.ts'
import { announce } from './announce.ts'
import type { Context } from './context.ts'
import { planDetach, runElsewhere } from './detach.ts'
import { handleOf, type RunHandle } from './handle.ts'
import type { FoundRun } from './inspect.ts'
import { runHere } from './ownership.ts'
import { configFor, flagsOf, type Plan, type RunOptions } from './plan.ts'
import { type Assembly, assemble, closingOnError } from './services.ts'
import { overlay, workspaceAt } from './settings.ts'
import { summariseRun } from './summary.ts'
import { tendClaimed } from './tend.ts'

export interface ResumeOptions extends Omit<RunOptions, 'id'> {
  /** For a workflow: an edited script, which takes over every saved answer that still holds. */
  script?: ScriptSource
  /** For a workflow: makes the calls that failed again. */
  retryFailed?: boolean
}

export async function resume(
  context: Context,
  { record, owned }: FoundRun,
  { script, retryFailed, ...options }: ResumeOptions,
): Promise<RunHandle> {
  const { id, kind } = record
  const reruns = script !== undefined || retryFailed
  if (reruns && kind !== 'workflow')
    throw new BatonError(
      'invalid',
      `--script and --retry-failed are for workflows, and ${id} is a run of the kind ${kind}. To tell it something: baton send ${id} TEXT`,
    )
  const flags = flagsOf(options)
  const store = await context.store()
  const finished = !record.unfinished && !reruns && !options.chatting && !(await store.mail(id)).length
  if (finished) return handleOf(context, summariseRun(record, owned), { banner: '', warnings: [] })
  const services = assemble(context, id, await planResume(context, record, flags, options))

  return closingOnError(services, async () => {
    const detach = options.detach ? await planDetach(context, services) : undefined
    const order = reruns ? await rerunOrder(context, services, { script, retryFailed }) : undefined
    const announcement = await announce(services, tokensOf(record.usage))
    const run = await Run.claim(store, id)
    let queueWith: Settings | undefined
    try {
      if (detach) queueWith = await detach.resume(run)
      else if (run.settings.cluster) await (await import('../cluster/results.ts')).bringHome(context, services, run)
      if (order) await store.post(id, { type: 'send', task: id, text: '', delivery: 'turn', data: order })
    } catch (error) {
      await run.release()
      throw error
    }
    if (!detach) return runHere(context, run, services, announcement, options)
    await tendClaimed(context, run, services, queueWith)
    return runElsewhere(context, services, announcement, detach)
  })
}

async function planResume(context: Context, run: RunRecord, flags: ParsedFlags, options: RunOptions): Promise<Plan> {
  const { cluster, ...stored } = run.settings
  const folder = options.cwd ? path.resolve(context.cwd, options.cwd) : stored.cwd
  // Files that are with the workers stay there, so any machine can queue the run again.
  const staysAway = cluster && options.detach && !options.cwd
  const cwd = staysAway ? folder : workspaceAt(folder, `If it has moved: baton resume ${run.id} -C NEW_FOLDER`)
  const loaded = await configFor(context, cwd, options)
  return { ...loaded, settings: overlay({ ...stored, cwd }, flags, loaded.config, context.env) }
}

/** The message that has a workflow run again. Like any message, it also reopens one that has finished. */
async function rerunOrder(context: Context, services: Assembly, { script, retryFailed }: ResumeOptions): Promise<Json> {
  const { prepareOrder } = await import('../workflows/prepare.ts')
  const edited = script === undefined ? undefined : { source: script, folder: context.cwd }
  return prepareOrder(services, retryFailed || undefined, edited)
}
