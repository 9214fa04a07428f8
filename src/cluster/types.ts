// What callers of the library see of the cluster. The package publishes these, so none names a type of pg or pg-boss.
import type { Flags } from '../config/flags.ts'
import type { SandboxMode } from '../kernel/scope.ts'
import type { Json } from '../kernel/values.ts'
import type { GoalOptions } from '../library/goals.ts'
import type { RunOptions } from '../library/plan.ts'
import type { ScriptSource } from '../workflows/script/find.ts'

/** `sandbox` and `network` are the most that a run gets. `model` is for runs that name none. */
export interface WorkerOptions extends Pick<Flags, 'sandbox' | 'network' | 'model' | 'baseUrl'> {
  /** How many runs it takes at once. By default 4. */
  maxRuns?: number | string
  /** The `acp:COMMAND`s that runs may name, besides the one in its config. */
  allowAgents?: string[]
  /** Hears a line for each run that it takes or leaves, and for each trouble. */
  log?(line: string): void
}

export interface Worker {
  name: string
  /** Takes no more runs, waits briefly for what is in flight, and queues its runs for the other workers. */
  stop(): Promise<void>
}

/** What a worker tells the others about itself. */
export interface Card {
  name: string
  /** How many runs it takes at once. */
  maxRuns: number
  /** The most that it lets a run have. */
  sandbox: SandboxMode
  network: boolean
}

export interface WorkerInfo extends Card {
  host: string
  pid: number
  /** `silent`: it has died, frozen or been cut off, and its runs are about to be taken over. */
  status: 'live' | 'silent'
  /** The ids of the runs that it has. */
  runs: string[]
  /** Milliseconds since the epoch. */
  startedAt: number
  seenAt: number
}

export type ScheduledWork =
  { workflow: ScriptSource; args?: Json } | ({ goal: string } & GoalOptions) | { prompt: string }

export interface ScheduleOptions extends Omit<RunOptions, 'id' | 'detach' | 'attended' | 'chatting'> {
  /** Such as `0 2 * * *`. A sixth field in front is the seconds. */
  cron: string
  /** Such as `Europe/Paris`. By default this machine's. */
  timezone?: string
}

export interface Schedule {
  name: string
  cron: string
  timezone: string
  /** The kind and the label of each run's root. */
  kind: string
  label: string
  /** Milliseconds since the epoch. */
  nextAt: number | null
  /** The id of the last run that it started. */
  lastRun: string | null
}
