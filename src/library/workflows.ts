import type { Context } from './context.ts'
import type { RunHandle } from './handle.ts'
import type { ResumeOptions } from './start.ts'

export function workflowMethods(context: Context) {
  return {
    /** Carries on with a run that is paused or interrupted. A finished one gives its result and costs nothing. */
    resume: async (run: string, options: ResumeOptions = {}): Promise<RunHandle> =>
      (await import('./start.ts')).resume(context, run, options),
  }
}
