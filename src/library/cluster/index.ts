// The cluster: runs that wait in PostgreSQL, and the workers that take them. The database itself is in `store`.
//
// `queueing.ts` sends a run and its files (`files.ts`) to the database and puts a job in the queue (`queue.ts`), as
// `schedules.ts` does on a timetable. A worker (`worker.ts`) gives each job to `take-run.ts`, which works on the run
// like any owner, within the worker's limits (`ceiling.ts`) and in a folder of its own (`checkout.ts`,
// `checkout-services.ts`). `results.ts` brings the changes back to a person's machine.

import type { Context } from '../context.ts'
import type { WorkerInfo } from './queue.ts'
import type { Schedule, ScheduledWork, ScheduleOptions } from './schedules.ts'
import { clusterOf } from './store.ts'
import type { Worker, WorkerOptions } from './worker.ts'

export type { Schedule, ScheduledWork, ScheduleOptions, Worker, WorkerInfo, WorkerOptions }

/** Each rejects as `unsupported` without `BATON_DATABASE_URL`. */
export function clusterMethods(context: Context) {
  const schedules = () => import('./schedules.ts')
  return {
    /** Takes runs from the queue in this process, until it is stopped or this instance is closed. */
    worker: async (options: WorkerOptions = {}): Promise<Worker> =>
      (await import('./worker.ts')).startWorker(context, options),
    /** Who is running what. */
    async workers(): Promise<WorkerInfo[]> {
      const store = await clusterOf(context)
      return (await import('./queue.ts')).listWorkers(store)
    },
    /** Has workers start this work again and again, each time on the files as they are now. Replaces one of that name. */
    addSchedule: async (name: string, work: ScheduledWork, options: ScheduleOptions): Promise<Schedule> =>
      (await schedules()).addSchedule(context, name, work, options),
    schedules: async (): Promise<Schedule[]> => (await schedules()).listSchedules(context),
    /** Runs that it has started go on. */
    removeSchedule: async (name: string): Promise<void> => (await schedules()).removeSchedule(context, name),
  }
}
