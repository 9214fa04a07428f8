import type { Flags } from '../config/flags.ts'
import type { JsonSchema } from '../kernel/values.ts'
import { clusterMethods } from './cluster/index.ts'
import { type BatonOptions, createContext } from './context.ts'
import { controls } from './controls.ts'
import { doctorMethods } from './doctor.ts'
import { goalMethods } from './goals.ts'
import type { RunHandle } from './handle.ts'
import { type EventOptions, events, list, status, summary, wait } from './inspect.ts'
import { setupMethods } from './setup.ts'
import type { RunOptions } from './start.ts'
import { workflowMethods } from './workflows.ts'
import { worktreeMethods } from './worktrees.ts'

/** All that the CLI does. A method rejects with a `BatonError` if it refuses; what happens after that is in the result. */
export function createBaton(options: BatonOptions = {}) {
  const context = createContext(options)
  // Reading a run needs none of the code that works on one, so that loads on demand.
  const starting = () => import('./start.ts')
  return {
    /** One agent, which may delegate, start jobs, write workflows and set a goal. */
    run: async (prompt: string, { schema, ...rest }: RunOptions & { schema?: JsonSchema } = {}): Promise<RunHandle> =>
      (await starting()).start(context, 'agent', { prompt, schema }, rest),
    /** An agent that waits for messages until `endChat`. */
    chat: async (rest: RunOptions = {}): Promise<RunHandle> =>
      (await starting()).start(context, 'agent', {}, { ...rest, chatting: true }),
    ...workflowMethods(context),
    ...goalMethods(context),
    /** Runs for a caller that is a model and not a person, under these flags as a ceiling. */
    guest: async (flags: Flags = {}) => (await import('./guest.ts')).guestOf(context, flags),

    /** Every run, newest first. */
    list: () => list(context),
    /** A run without its tasks. */
    summary: (run: string) => summary(context, run),
    status: (run: string, { tasks }: { tasks?: readonly string[] } = {}) => status(context, run, tasks),
    events: (run: string, which?: EventOptions) => events(context, run, which),
    /** Waits until a run has ended or stopped, wherever it runs. */
    wait: (run: string, signal?: AbortSignal) => wait(context, run, signal),

    ...controls(context),
    ...worktreeMethods(context),
    ...setupMethods(context),
    ...doctorMethods(context),
    ...clusterMethods(context),
    /** Pauses the runs that this process is working on, stops its workers and closes the store. */
    close: context.close,
  }
}

export type Baton = ReturnType<typeof createBaton>
