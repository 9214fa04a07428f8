// A worker: it takes runs from the queue, and works on each as any owner would.
import { randomBytes } from 'node:crypto'
import os from 'node:os'
import type { JobWithMetadata } from 'pg-boss'
import { count } from '../config/flags.ts'
import { homeConfig } from '../config/load.ts'
import { BatonError, messageOf } from '../kernel/errors.ts'
import type { Run } from '../kernel/run.ts'
import type { Context } from '../library/context.ts'
import { newSettings, parseFlags } from '../library/settings.ts'
import type { Machine } from './ceiling.ts'
import { removeStrayCheckouts } from './checkout.ts'
import { enqueueStranded, FIRINGS, joinQueue, RUNS, type RunJob, withQueue, workersOn } from './queue.ts'
import { type FiringJob, fire } from './schedules.ts'
import { clusterOf } from './store.ts'
import { takeRun } from './take-run.ts'
import type { Worker, WorkerInfo, WorkerOptions } from './types.ts'

/** A job that is given out again sends no notification, so polling finds it. */
const POLLING = {
  includeMetadata: true,
  pollingIntervalSeconds: 1,
  notifyPollingIntervalSeconds: 1,
  heartbeatRefreshSeconds: 2,
} as const

/** How often it clears up after processes that died. */
const SWEEP_MS = 15_000

export async function startWorker(context: Context, options: WorkerOptions): Promise<Worker> {
  const { machine, maxRuns, limits } = settingsOf(context, options)
  const store = await clusterOf(context)
  const name = `${os.hostname()}-${randomBytes(2).toString('hex')}`
  const { log = () => {} } = options
  const held = new Set<Run>()
  let stopping: Promise<void> | undefined
  let lastTrouble = ''

  function report({ message }: { message: string }): void {
    // During an outage each slot says the same every second.
    const trouble = message.replace(/ \(Queue: .*/, '')
    if (trouble !== lastTrouble) log(`Trouble: ${trouble}`)
    lastTrouble = trouble
  }
  const { sandbox, network } = machine
  const boss = await joinQueue(store, { name, maxRuns, sandbox, network }, report)
  const station = { context, store, boss, machine, name, held, log, isStopping: () => stopping !== undefined }

  function handle<Data>(handler: (job: JobWithMetadata<Data>) => Promise<void>) {
    return async (jobs: JobWithMetadata<Data>[]) => {
      try {
        for (const job of jobs) await handler(job)
      } catch (error) {
        report({ message: messageOf(error) })
        // No other worker would do better.
        if (!(error instanceof BatonError && (error.code === 'damaged' || error.code === 'not-found'))) throw error
      }
    }
  }

  const sweep = () =>
    Promise.all([enqueueStranded(store, boss, limits), removeStrayCheckouts(store, context.home)]).catch(report)
  await sweep()
  const sweeper = setInterval(sweep, SWEEP_MS)
  for (let slot = 0; slot < maxRuns; slot++) {
    // A slot that has just finished would otherwise wait out its polling interval.
    const id: string = await boss.work(
      RUNS,
      POLLING,
      handle<RunJob>((job) => takeRun(station, job).finally(() => boss.notifyWorker(id))),
    )
  }
  await boss.work(
    FIRINGS,
    POLLING,
    handle<FiringJob>(async (job) => log(await fire(store, boss, job))),
  )

  async function stop(): Promise<void> {
    log('Stopping.')
    clearInterval(sweeper)
    const handOver = (now: boolean) => {
      for (const run of held) run.handOver({ now })
    }
    handOver(false)
    const impatience = setTimeout(handOver, limits.handOverMs, true)
    await Promise.all([RUNS, FIRINGS].map((queue) => boss.offWork(queue, { wait: true })))
    clearTimeout(impatience)
    await boss.stop().catch(report)
    context.workers.delete(worker)
  }

  const worker = { name, stop: () => (stopping ??= stop()) }
  context.workers.add(worker)
  const ceiling = `${sandbox}${network ? ' and the network' : ''}`
  log(`${name} is taking up to ${maxRuns} at once of the runs at ${store.db.address}, and allows them ${ceiling}.`)
  log(
    machine.model
      ? `Runs that name no model get ${machine.model}.`
      : 'It has no model of its own, and will pause runs that name none. Set a key, or give --model.',
  )
  return worker
}

export async function listWorkers(context: Context): Promise<WorkerInfo[]> {
  const store = await clusterOf(context)
  return withQueue(store, (boss) => workersOn(store, boss))
}

/** No repository's config applies: a worker serves many. */
function settingsOf({ home, env }: Context, options: WorkerOptions) {
  const config = homeConfig(home)
  const { sandbox, network, model, baseUrl, agent, limits } = newSettings(home, parseFlags(options), config, env)
  const machine: Machine = {
    sandbox,
    network,
    model,
    baseUrl,
    config,
    env,
    agents: [agent, ...(options.allowAgents ?? [])],
  }
  const { data: maxRuns, error } = count(1).safeParse(options.maxRuns ?? limits.runsPerWorker)
  if (error)
    throw new BatonError(
      'invalid',
      `--max-runs cannot be ${JSON.stringify(options.maxRuns)}. ${error.issues[0]?.message}.`,
    )
  return { machine, maxRuns, limits }
}
