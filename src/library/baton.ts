import type { Flags } from '../config/flags.ts'
import { clusterMethods } from './cluster.ts'
import { type BatonOptions, createContext } from './context.ts'
import { controls } from './controls.ts'
import { goalMethods } from './goals.ts'
import { type EventOptions, events, list, type StatusOptions, status, summary, wait } from './inspect.ts'
import { runMethods } from './runs.ts'
import { setupMethods } from './setup.ts'
import { workflowMethods } from './workflows.ts'
import { worktreeMethods } from './worktrees.ts'

/** All that the CLI does. A method rejects with a `BatonError` if it refuses; what happens after that is in the result. */
export function createBaton(options: BatonOptions = {}) {
  const context = createContext(options)
  return {
    ...runMethods(context),
    ...workflowMethods(context),
    ...goalMethods(context),
    /** Runs for a caller that is a model and not a person, under these flags as a ceiling. */
    guest: async (flags: Flags = {}) => (await import('./guest.ts')).guestOf(context, flags),

    /** Every run, newest first. */
    list: () => list(context),
    /** A run without its tasks. */
    summary: (run: string) => summary(context, run),
    status: (run: string, which?: StatusOptions) => status(context, run, which),
    events: (run: string, which?: EventOptions) => events(context, run, which),
    /** Waits until a run has ended or stopped, wherever it runs. */
    wait: (run: string, signal?: AbortSignal) => wait(context, run, signal),

    ...controls(context),
    ...worktreeMethods(context),
    ...setupMethods(context),
    ...clusterMethods(context),
    /** Pauses the runs that this process is working on, stops its workers and closes the store. */
    close: context.close,
  }
}

export type Baton = ReturnType<typeof createBaton>
