// A run that a worker cannot do, for want of a key, a price or a program, stays queued for one that can.
//
// The queue cannot keep a job from one worker, so the run's record lists those that have declined it, and they pass its
// job on. While no other worker has room, the run has no job at all. A worker that gets room then finds it stranded.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../kernel/errors.ts'
import type { Kinds } from '../kernel/kind.ts'
import type { Run } from '../kernel/run.ts'
import type { RunRecord } from '../kernel/run-state.ts'
import type { Departure } from '../kernel/settings.ts'
import { hasEnded } from '../kernel/values.ts'
import { checkPayer } from '../library/announce.ts'
import type { Assembly } from '../library/services.ts'
import type { Checkout } from './checkout.ts'
import { enqueue, FIRST, POLLING_SECONDS, RUNS, workersOn } from './queue.ts'
import type { WorkerState } from './take-run.ts'

/** Why this machine cannot do the run, if that is so. */
export async function obstacleTo(run: Run, services: Assembly, checkout: Checkout): Promise<string | undefined> {
  const unfinished = [...run.tree.all()].filter(({ status }) => !hasEnded(status))
  if (!unfinished.length) return undefined
  try {
    // Any other agent may be a definition or a program among the run's files.
    if (services.settings.agent !== 'builtin') await checkout.open(services)
    await checkPayer(services)
    for (const model of new Set(unfinished.flatMap(({ scope }) => scope.model ?? []))) await services.models.get(model)
    return undefined
  } catch (error) {
    return messageOf(error)
  }
}

/** A run that has been cancelled since only needs closing, which any worker can do. */
export const hasDeclined = (worker: string, { unfinished, settings }: RunRecord): boolean =>
  unfinished > 0 && Boolean(settings.cluster?.declined?.by.includes(worker))

const liveWorkers = async ({ store, boss }: WorkerState) =>
  (await workersOn(store, boss)).filter(({ status }) => status === 'live')

/** Gives up a run that this worker has claimed, and leaves the reason where `status` shows it. */
export async function decline(worker: WorkerState, run: Run, departure: Departure, kinds: Kinds, why: string) {
  const { name, log } = worker
  // Workers that have gone are dropped from the list. Failing to learn which must not leave the run claimed.
  const alive = (await liveWorkers(worker).catch(() => [])).map((each) => each.name)
  const by = [...(departure.declined?.by ?? []).filter((other) => alive.includes(other)), name]
  const remedy = `To change its settings, or have the workers look again: baton resume ${run.id} --detach`
  const message = `${name} cannot run it. ${why}\nIt waits for a worker that can. ${remedy}`
  await run.tend(kinds, { ...run.settings, cluster: { ...departure, declined: { by, message } } })
  if (run.broken) throw run.broken
  log(`Left ${run.id} to the other workers. ${why}`)
}

/** Ends the job of a declined run, and makes a new one if another worker could take it now. */
export async function passOn(worker: WorkerState, run: RunRecord, job: string): Promise<void> {
  const { store, boss } = worker
  const workers = await liveWorkers(worker)
  if (!workers.some(({ name, runs, maxRuns }) => runs.length < maxRuns && !hasDeclined(name, run))) return
  // First, because a run has one active job at a time, and the new one is announced only as it is sent.
  await boss.complete(RUNS, job)
  await enqueue(store, boss, run.id, run.settings.limits, FIRST)
  // Each slot that gets the job in vain sits out a round, so the job soon reaches a worker that wants it.
  await sleep(POLLING_SECONDS * 1000)
}
