// A worker: it takes runs from the queue, and works on each as any owner would.
import { randomBytes } from 'node:crypto'
import os from 'node:os'
import type { JobWithMetadata } from 'pg-boss'
import { parseCount, parseFlags } from '../config/flags.ts'
import { homeConfig } from '../config/load.ts'
import { BatonError, messageOf } from '../kernel/errors.ts'
import type { Limits } from '../kernel/limits.ts'
import type { Context } from '../library/context.ts'
import { newSettings } from '../library/settings.ts'
import type { Machine } from './ceiling.ts'
import { removeStrayCheckouts } from './checkout.ts'
import { hasDeclined } from './declining.ts'
import {
  enqueue,
  FIRINGS,
  FIRST,
  joinQueue,
  POLLING_SECONDS,
  RUNS,
  type RunJob,
  strandedRuns,
  withQueue,
  workersOn,
} from './queue.ts'
import { type FiringJob, fire } from './schedules.ts'
import { clusterOf } from './store.ts'
import { takeRun, type WorkerState } from './take-run.ts'
import type { Worker, WorkerInfo, WorkerOptions } from './types.ts'

const POLLING = {
  includeMetadata: true,
  pollingIntervalSeconds: POLLING_SECONDS,
  notifyPollingIntervalSeconds: POLLING_SECONDS,
  heartbeatRefreshSeconds: 2,
} as const

/** How often it clears up after processes that died. */
const SWEEP_MS = 15_000

type Report = (trouble: { message: string }) => void

export async function startWorker(context: Context, options: WorkerOptions): Promise<Worker> {
  const { machine, maxRuns, limits } = settingsOf(context, options)
  const { sandbox, network, model } = machine
  const { log = () => {} } = options
  const name = `${os.hostname()}-${randomBytes(2).toString('hex')}`
  const report = troubleReporter(log)
  const store = await clusterOf(context)
  const boss = await joinQueue(store, { name, maxRuns, sandbox, network }, report)
  let stopping: Promise<void> | undefined
  const isStopping = () => stopping !== undefined
  const state: WorkerState = { context, store, boss, machine, name, maxRuns, log, held: new Set(), isStopping }

  const sweep = () =>
    Promise.all([queueStranded(state, limits), removeStrayCheckouts(store, context.home)]).catch(report)
  await sweep()
  const sweeper = setInterval(sweep, SWEEP_MS)
  for (let slot = 0; slot < maxRuns; slot++) {
    const take = async (job: JobWithMetadata<RunJob>) => {
      // A slot that has just finished would otherwise wait out its polling interval.
      await takeRun(state, job).finally(() => boss.notifyWorker(slotId))
      await queueStranded(state, limits).catch(report)
    }
    const slotId: string = await boss.work(RUNS, POLLING, eachJob(take, report))
  }
  const startScheduled = async (job: JobWithMetadata<FiringJob>) => log(await fire(store, boss, job))
  await boss.work(FIRINGS, POLLING, eachJob(startScheduled, report))

  async function stop(): Promise<void> {
    log('Stopping.')
    clearInterval(sweeper)
    await handOverAll(state, limits)
    await boss.stop().catch(report)
    context.workers.delete(worker)
  }

  const worker = { name, stop: () => (stopping ??= stop()) }
  context.workers.add(worker)
  const ceiling = `${sandbox}${network ? ' and the network' : ''}`
  log(`${name} is taking up to ${maxRuns} at once of the runs at ${store.db.address}, and allows them ${ceiling}.`)
  log(
    model
      ? `Runs that name no model get ${model}.`
      : 'It has no model of its own, and leaves runs that name none to other workers. Set a key, or give --model.',
  )
  return worker
}

export async function listWorkers(context: Context): Promise<WorkerInfo[]> {
  const store = await clusterOf(context)
  return withQueue(store, (boss) => workersOn(store, boss))
}

/** During an outage every slot reports the same trouble each second, so a repeat is not logged. */
function troubleReporter(log: (line: string) => void): Report {
  let last = ''
  return ({ message }) => {
    const trouble = message.replace(/ \(Queue: .*/, '')
    if (trouble !== last) log(`Trouble: ${trouble}`)
    last = trouble
  }
}

/** A handler for pg-boss. A job that fails is given out again, unless its run is damaged or gone. */
function eachJob<Job>(handle: (job: Job) => Promise<void>, report: Report) {
  return async (jobs: Job[]) => {
    try {
      for (const job of jobs) await handle(job)
    } catch (error) {
      report({ message: messageOf(error) })
      if (!(error instanceof BatonError && (error.code === 'damaged' || error.code === 'not-found'))) throw error
    }
  }
}

/** Gives jobs to as many stranded runs as this worker has room for, leaving out those that it has declined. */
async function queueStranded({ store, boss, name, maxRuns, held }: WorkerState, ownLimits: Limits): Promise<void> {
  const wanted = (await strandedRuns(store)).filter(({ record }) => !record || !hasDeclined(name, record))
  for (const { id, record } of wanted.slice(0, maxRuns - held.size))
    await enqueue(store, boss, id, record?.settings.limits ?? ownLimits, FIRST)
}

/** Takes no more jobs, and waits for the runs to let go. What is still in flight after `handOverMs` is cut off. */
async function handOverAll({ boss, held }: WorkerState, { handOverMs }: Limits): Promise<void> {
  const handOver = (now: boolean) => {
    for (const run of held) run.handOver({ now })
  }
  handOver(false)
  const deadline = setTimeout(handOver, handOverMs, true)
  await Promise.all([RUNS, FIRINGS].map((queue) => boss.offWork(queue, { wait: true })))
  clearTimeout(deadline)
}

/** No repository's config applies: a worker serves many. */
function settingsOf({ home, env }: Context, { maxRuns, allowAgents = [], log, ...flags }: WorkerOptions) {
  const config = homeConfig(home)
  const { sandbox, network, model, baseUrl, agent, limits } = newSettings(home, parseFlags(flags), config, env)
  const machine: Machine = {
    sandbox,
    network,
    model,
    baseUrl,
    config,
    env,
    agents: [agent, ...allowAgents],
  }
  return { machine, maxRuns: parseCount('maxRuns', maxRuns) ?? limits.runsPerWorker, limits }
}
