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
import { decline, hasDeclined, obstacleTo, passOn } from './declining.ts'
import { enqueue, FIRST, type RunJob } from './queue.ts'

/** What all of one worker's slots share. */
export interface WorkerState {
  context: Context
  store: PostgresStore
  boss: PgBoss
  machine: Machine
  name: string
  maxRuns: number
  /** The runs that it is working on. */
  held: Set<Run>
  isStopping(): boolean
  log(line: string): void
}

/** Works on the job's run until it ends, pauses or is handed over. If this throws, the queue gives the job out again. */
export async function takeRun(worker: WorkerState, job: JobWithMetadata<RunJob>): Promise<void> {
  const { context, store, boss, machine, name, held, isStopping, log } = worker
  const { data, startedOn: givenAt, signal } = job
  const id = data.run
  const { record } = await findRun(store, id)
  if (!dueFrom(record)) return
  // A new job, so that this one's retries count only the workers that were lost.
  const requeue = (startAfter?: number) => enqueue(store, boss, id, record.settings.limits, { ...FIRST, startAfter })
  if (isStopping()) return requeue()
  if (hasDeclined(name, record)) return passOn(worker, record, job.id)

  const claim = () => store.claimAs(id, { worker: name, givenAt })
  const run = await Run.claim({ ...store, claim }, id).catch((error) =>
    error.code === 'owned' ? undefined : Promise.reject(error),
  )
  // A person's process is carrying out a command, or is about to take the run for itself.
  if (!run) return requeue(1)
  const departure = dueFrom(run.record)
  if (!departure) return run.release()

  const folder = checkoutFolder(store, context.home, id, { givenAt })
  const { services, stored, checkout } = checkoutServices(context, store, run, departure, { machine, name, folder })
  const lost = (departure.lost ?? 0) + job.retryCount
  const killsWorkers = lost >= services.settings.limits.takeovers
  const why = killsWorkers ? undefined : await obstacleTo(run, services, checkout)
  if (why) {
    await decline(worker, run, { ...departure, lost }, services.kinds, why).finally(services.close)
    return passOn(worker, run.record, job.id)
  }
  if (killsWorkers)
    run.pause({ code: 'infra', message: `It lost its worker ${lost} times. To try again: baton resume ${id} --detach` })
  // The queue has given up on this worker, and the next is about to fence it.
  signal.addEventListener('abort', () => run.handOver({ now: true }))
  if (isStopping() || signal.aborted) run.handOver()

  log(`Took ${id}.`)
  held.add(run)
  // It stays out of `context.live`, because closing the library pauses those runs, and a worker's must be handed over.
  const { status, reason } = await work({ ...context, live: new Map() }, run, services, { stored })
  held.delete(run)
  if (run.broken) throw run.broken
  if (run.record.state !== 'queued') return log(`${id} is ${status}. ${reason?.message ?? ''}`.trim())
  await requeue()
  log(`Handed ${id} over.`)
}
