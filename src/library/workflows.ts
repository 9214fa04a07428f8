import { BatonError } from '../kernel/errors.ts'
import { packageFile } from '../kernel/package.ts'
import type { Json } from '../kernel/values.ts'
import type { DryRun } from '../workflows/dry-run.ts'
import type { WorkflowRequest } from '../workflows/prepare.ts'
import type { SavedWorkflow, ScriptSource } from '../workflows/script/find.ts'
import { startChild } from './child.ts'
import type { Context } from './context.ts'
import type { RunHandle } from './handle.ts'
import type { RunOptions } from './plan.ts'
import { expectScript, startRun } from './runs.ts'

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

export function workflowMethods(context: Context) {
  const requestFor = (source: ScriptSource, args?: Json): WorkflowRequest => ({ source, args, folder: context.cwd })

  /** Runs a script, given as a path, a saved workflow's name or `{ script }`. A dry run stores nothing. */
  function workflow(source: ScriptSource, options: WorkflowOptions & { dryRun: true }): Promise<DryRun>
  function workflow(source: ScriptSource, options?: WorkflowOptions & { dryRun?: false }): Promise<RunHandle>
  async function workflow(
    source: ScriptSource,
    { args, dryRun, ...options }: WorkflowOptions & { dryRun?: boolean } = {},
  ) {
    await expectScript(options)
    if (dryRun) return rehearse(context, requestFor(source, args), options)
    return startRun(context, 'workflow', requestFor(source, args), options)
  }

  return {
    workflow,

    /** Works on an objective with a fresh agent each round. */
    async ralph(objective: string, { checks = [], maxRounds, ...options }: RalphOptions = {}): Promise<RunHandle> {
      const rounds = (await import('../config/flags.ts')).parseCount('maxRounds', maxRounds)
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
      const { cwd, limits } = (await (await import('./plan.ts')).planRun(context, {})).settings
      return savedWorkflows({ home: context.home, cwd, limits })
    },
  }
}

async function rehearse(context: Context, request: WorkflowRequest, options: RunOptions): Promise<DryRun> {
  const { planRun } = await import('./plan.ts')
  const { assemble } = await import('./services.ts')
  const { dryRun } = await import('../workflows/dry-run.ts')
  const services = assemble(context, 'dry-run', await planRun(context, options))
  return dryRun(services, request).finally(services.close)
}
