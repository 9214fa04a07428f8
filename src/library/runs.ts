import type { JsonSchema } from '../kernel/values.ts'
import type { Context } from './context.ts'
import type { RunHandle } from './handle.ts'
import { findRun } from './inspect.ts'
import type { RunOptions } from './plan.ts'
import type { ResumeOptions } from './resume.ts'

/** Reading a run needs none of the code that works on one, so that code loads on demand. */
export const startRun = async (context: Context, kind: string, request: unknown, options: RunOptions) =>
  (await import('./start.ts')).start(context, kind, request, options)

/** Starts a script's thread now, so that it loads while the rest of Baton does. */
export async function expectScript({ detach }: RunOptions): Promise<void> {
  if (detach) return
  const { warmUp } = await import('../workflows/vm/thread.ts')
  warmUp()
  // Once a run has begun, the CLI changes V8's flags and can no longer use the compiled code that it keeps.
  await import('../workflows/run.ts')
}

export function runMethods(context: Context) {
  return {
    /** One agent, which may delegate, start jobs, write workflows and set a goal. */
    run: (prompt: string, { schema, ...options }: RunOptions & { schema?: JsonSchema } = {}): Promise<RunHandle> =>
      startRun(context, 'agent', { prompt, schema }, options),

    /** An agent that waits for messages until `endChat`. */
    chat: (options: RunOptions = {}): Promise<RunHandle> =>
      startRun(context, 'agent', {}, { ...options, chatting: true }),

    /** Carries on with a run that is paused or interrupted. A finished one gives its result and costs nothing. */
    async resume(run: string, options: ResumeOptions = {}): Promise<RunHandle> {
      const found = await findRun(await context.store(), run)
      if (found.record.kind === 'workflow') await expectScript(options)
      return (await import('./resume.ts')).resume(context, found, options)
    },
  }
}
