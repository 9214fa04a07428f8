// The library's way into `src/cluster`, which is loaded only when it is used.
import type { Schedule, ScheduledWork, ScheduleOptions, Worker, WorkerInfo, WorkerOptions } from '../cluster/types.ts'
import { BatonError } from '../kernel/errors.ts'
import { type Context, hasCluster } from './context.ts'

/** Each rejects as `unsupported` without `BATON_DATABASE_URL`. */
export function clusterMethods(context: Context) {
  async function load() {
    if (hasCluster(context)) return import('../cluster/index.ts')
    throw new BatonError(
      'unsupported',
      'Workers and schedules need a shared database. Set BATON_DATABASE_URL to postgres://USER:PASSWORD@HOST/DATABASE.',
    )
  }
  return {
    /** Takes runs from the queue in this process, until it is stopped or this instance is closed. */
    worker: async (options: WorkerOptions = {}): Promise<Worker> => (await load()).startWorker(context, options),
    /** Who is running what. */
    workers: async (): Promise<WorkerInfo[]> => (await load()).listWorkers(context),
    /** Has workers start this work again and again, each time on the files as they are now. Replaces one of that name. */
    addSchedule: async (name: string, work: ScheduledWork, options: ScheduleOptions): Promise<Schedule> =>
      (await load()).addSchedule(context, name, work, options),
    schedules: async (): Promise<Schedule[]> => (await load()).listSchedules(context),
    /** Runs that it has started go on. */
    removeSchedule: async (name: string): Promise<void> => (await load()).removeSchedule(context, name),
  }
}
