// What a worker does with a run that the queue has given it.
import type { JobWithMetadata, PgBoss } from 'pg-boss'
import { Run } from '../kernel/run.ts'
import type { Context } from '../library/context.ts'
import { findRun } from '../library/inspect.ts'
import { work } from '../library/ownership.ts'
import type { PostgresStore } from '../store/postgres.ts'
import { dueFrom } from '../store/postgres-lease.ts'
import type { Machine } from './ceiling.ts'
import { checkoutFolder } from './checkout.ts'
import { checkoutServices } from './checkout-services.ts'
import { enqueue, type RunJob } from './queue.ts'

/** What all of one worker's slots share. */
export interface Station {
  context: Context
  store: PostgresStore
  boss: PgBoss
  machine: Machine
  name: string
  /** The runs that it is working on. */
  held: Set<Run>
  isStopping(): boolean
  log(line: string): void
}

/** Works on the job's run until it ends, pauses or is handed over. To throw is to have the job given out again. */
export async function takeRun(station: Station, job: JobWithMetadata<RunJob>): Promise<void> {
  const { context, store, boss, machine, name, held, isStopping, log } = station
  const { data, startedOn: givenAt, retryCount, signal } = job
  const id = data.run
  const { record } = await findRun(store, id)
  if (!dueFrom(record)) return
  // A new job, so that this one's retries count only the workers that were lost. It goes before runs that never began.
  const requeue = (startAfter?: number) => enqueue(store, boss, id, record.settings.limits, { priority: 1, startAfter })
  if (isStopping()) return requeue()

  const claim = () => store.claimAs(id, { worker: name, givenAt })
  const run = await Run.claim({ ...store, claim }, id).catch((error) =>
    error.code === 'owned' ? undefined : Promise.reject(error),
  )
  // A person's process is carrying out a command, or is about to take the run for itself.
  if (!run) return requeue(1)
  const departure = dueFrom(run.record)
  if (!departure) return run.release()

  const folder = checkoutFolder(store, context.home, id, { givenAt })
  const { services, stored } = checkoutServices(context, store, run, departure, { machine, name, folder })
  if (retryCount >= services.settings.limits.takeovers)
    run.pause({
      code: 'infra',
      message: `It lost its worker ${retryCount} times. To try again: baton resume ${id} --detach`,
    })
  // The queue has given up on this worker, and the next is about to fence it.
  signal.addEventListener('abort', () => run.handOver({ now: true }))
  if (isStopping() || signal.aborted) run.handOver()

  log(`Took ${id}.`)
  held.add(run)
  // Apart from the caller's own runs, which closing the library pauses.
  const { status, reason } = await work({ ...context, live: new Map() }, run, services, { stored })
  held.delete(run)
  if (run.broken) throw run.broken
  if (run.record.state !== 'queued') return log(`${id} is ${status}. ${reason?.message ?? ''}`.trim())
  await requeue()
  log(`Handed ${id} over.`)
}
