import path from 'node:path'
import { BatonError } from '../kernel/errors.ts'
import { packageFile } from '../kernel/package.ts'
import type { Json } from '../kernel/values.ts'
import type { DryRun } from '../workflows/dry-run.ts'
import type { WorkflowRequest } from '../workflows/prepare.ts'
import type { SavedWorkflow, ScriptSource } from '../workflows/script/find.ts'
import { startChild } from './child.ts'
import type { Context } from './context.ts'
import type { RunHandle } from './handle.ts'
import { summary } from './inspect.ts'
import type { ResumeOptions, RunOptions } from './start.ts'

export { readArgs } from '../workflows/args.ts'
export type { DryRun, SavedWorkflow }

export interface WorkflowOptions extends RunOptions {
  /** The script's `args`. */
  args?: Json
}

export interface RalphOptions extends RunOptions {
  /** Commands that must pass before a claim of completion counts. */
  checks?: string[]
  /** The run pauses after so many, and each `resume` allows as many again. By default 50. */
  maxRounds?: number | string
}

export interface WorkflowResumeOptions extends ResumeOptions {
  /** An edited script, which takes over every saved answer that still holds. */
  script?: ScriptSource
  /** Makes the calls that failed again. */
  retryFailed?: boolean
}

export function workflowMethods(context: Context) {
  const requestFor = (source: ScriptSource, args?: Json): WorkflowRequest => ({ source, args, folder: context.cwd })

  /** Runs a script, given as a path, a saved workflow's name or `{ script }`. A dry run stores nothing. */
  function workflow(source: ScriptSource, options: WorkflowOptions & { dryRun: true }): Promise<DryRun>
  function workflow(source: ScriptSource, options?: WorkflowOptions & { dryRun?: false }): Promise<RunHandle>
  async function workflow(
    source: ScriptSource,
    { args, dryRun, ...options }: WorkflowOptions & { dryRun?: boolean } = {},
  ) {
    if (!options.detach) (await import('../workflows/vm/thread.ts')).warmUp()
    if (dryRun) return rehearse(context, requestFor(source, args), options)
    return (await import('./start.ts')).start(context, 'workflow', requestFor(source, args), options)
  }

  return {
    workflow,

    /** Works on an objective with a fresh agent each round. */
    async ralph(objective: string, { checks = [], maxRounds, ...options }: RalphOptions = {}): Promise<RunHandle> {
      const { data: rounds, error } = (await import('../config/flags.ts')).count(1).optional().safeParse(maxRounds)
      if (error)
        throw new BatonError(
          'invalid',
          `--max-rounds cannot be ${JSON.stringify(maxRounds)}. ${error.issues[0]?.message}.`,
        )
      if (!objective.trim()) throw new BatonError('invalid', 'The objective is empty. Say what is to be achieved.')
      if (checks.some((check) => !check.trim())) throw new BatonError('invalid', '--check needs a command.')
      // By its path, so that no saved workflow of the same name can stand in for it.
      return workflow(packageFile('workflows/ralph.js'), { ...options, args: { objective, checks, maxRounds: rounds } })
    },

    /** Starts a workflow under the root agent of a run that this process is working on, and gives the task's id. */
    addWorkflow: (run: string, source: ScriptSource, { args }: { args?: Json } = {}): Promise<string> =>
      startChild(context, run, 'workflow', requestFor(source, args)),

    /** The saved workflows, nearest first, with the files that cannot be loaded. */
    async workflows(): Promise<SavedWorkflow[]> {
      const { savedWorkflows } = await import('../workflows/script/find.ts')
      const { cwd, limits } = (await settingsFor(context, {})).settings
      return savedWorkflows({ home: context.home, cwd, limits })
    },

    /** Carries on with a run that is paused or interrupted. A finished one gives its result and costs nothing. */
    async resume(run: string, { script, retryFailed, ...options }: WorkflowResumeOptions = {}): Promise<RunHandle> {
      const { kind } = await summary(context, run)
      const ordered = script !== undefined || retryFailed
      if (ordered && kind !== 'workflow')
        throw new BatonError(
          'invalid',
          `--script and --retry-failed are for workflows, and ${run} is a run of the kind ${kind}. To tell it something: baton send ${run} TEXT`,
        )
      if (kind === 'workflow' && !options.detach) (await import('../workflows/vm/thread.ts')).warmUp()
      const { resume } = await import('./start.ts')
      if (!ordered) return resume(context, run, options)
      const { prepareOrder } = await import('../workflows/prepare.ts')
      const edited = script === undefined ? undefined : requestFor(script)
      return resume(context, run, options, (services) => prepareOrder(services, retryFailed || undefined, edited))
    },
  }
}

/** What a run would start with, for work that stores none. */
export async function settingsFor({ home, cwd: base, env }: Context, options: RunOptions) {
  const { newSettings, parseFlags, workspaceAt } = await import('./settings.ts')
  const cwd = workspaceAt(path.resolve(base, options.cwd ?? '.'))
  const loaded = await (await import('../config/load.ts')).loadConfig(home, cwd)
  return { settings: newSettings(cwd, parseFlags(options), loaded.config, env), loaded }
}

async function rehearse(context: Context, request: WorkflowRequest, options: RunOptions): Promise<DryRun> {
  const { settings, loaded } = await settingsFor(context, options)
  const services = (await import('./services.ts')).assemble(context, 'dry-run', settings, loaded)
  return (await import('../workflows/dry-run.ts')).dryRun(services, request).finally(services.close)
}
