// Reading runs. Nothing here starts work.
import { setTimeout as sleep } from 'node:timers/promises'
import { BatonError, unknown } from '../kernel/errors.ts'
import type { Event, EventType } from '../kernel/events.ts'
import { foldRun, readSnapshot, type Snapshot } from '../kernel/replay.ts'
import type { RunRecord } from '../kernel/run-state.ts'
import type { Store, StoredRun } from '../kernel/store.ts'
import { NO_USAGE } from '../kernel/values.ts'
import { refusals } from '../store/rows.ts'
import { isUnapplied, withApplied } from './applied.ts'
import type { Context } from './context.ts'
import { isLive, type RunStatus, type RunSummary, statusOf, summariseRun, type TaskSummary } from './summary.ts'

const POLL_MS = 50
const PAGE = 2000
const CONDENSED_ABOVE = 200

export interface StatusOptions {
  /** Only these tasks are read, however large the run. */
  tasks?: readonly string[]
  /** In a run of over 200 tasks and no goal, siblings that are only worth counting come as one, which has a `crowd`. */
  condensed?: boolean
}

export interface EventOptions {
  /** Only this task's events; by default the whole run's. */
  task?: string
  /** Only those of this type. */
  type?: EventType
  /** Only those with a greater `seq`. */
  after?: number
  /** Go on until the task has ended or the run has stopped. */
  follow?: boolean
  signal?: AbortSignal
}

/** The run that a task belongs to. */
export const runOf = (task: string): string => task.split('.')[0] ?? task

const recordOf = async (store: Store, { id, record }: StoredRun) => record ?? foldRun(id, await store.events(id)).run

export type FoundRun = Required<Omit<StoredRun, 'id'>>

export async function findRun(store: Store, id: string): Promise<FoundRun> {
  const stored = await store.run(id)
  if (!stored) throw refusals.missing(id)
  return { record: await recordOf(store, stored), owned: stored.owned }
}

export async function summary(context: Context, run: string): Promise<RunSummary> {
  const { record, owned } = await findRun(await context.store(), run)
  return summariseRun(record, owned)
}

export async function status(context: Context, id: string, options: StatusOptions = {}): Promise<RunStatus> {
  const store = await context.store()
  const { record, owned } = await findRun(store, id)
  const { run, tasks } = (await readSome(store, record, options)) ?? (await readAll(store, record, options))
  const found = statusOf(run, await withApplied(context, run, tasks), owned)
  return !options.tasks && (await isUnapplied(context, run, tasks)) ? { ...found, unapplied: true } : found
}

/** The tasks that were asked for, without reading the others. Nothing if that is not wanted, or some are missing. */
async function readSome(store: Store, run: RunRecord, options: StatusOptions): Promise<Snapshot | undefined> {
  if (options.tasks) {
    const tasks = await store.tasks(run.id, options.tasks)
    return tasks?.length === options.tasks.length ? { run, tasks } : undefined
  }
  const tasks = options.condensed && run.tasks > CONDENSED_ABOVE ? await store.crowds(run.id) : undefined
  // A goal's spend by role is added up from each task's usage, of which a crowd keeps only the tokens.
  if (tasks?.some(({ facts }) => facts.goal)) return undefined
  const counted = tasks?.reduce((sum, { crowd }) => sum + (crowd?.size ?? 1), 0) ?? 0
  return tasks && counted >= run.tasks ? { run, tasks } : undefined
}

async function readAll(store: Store, record: RunRecord, options: StatusOptions): Promise<Snapshot> {
  const { run, tasks } = await readSnapshot(store, record.id, record)
  const wanted = options.tasks && new Set(options.tasks)
  return { run, tasks: wanted ? tasks.filter(({ id }) => wanted.has(id)) : tasks }
}

export async function findTask(context: Context, id: string): Promise<TaskSummary> {
  const [task] = (await status(context, runOf(id), { tasks: [id] })).tasks
  if (task) return task
  const { tasks } = await status(context, runOf(id))
  throw unknown(
    'task',
    id,
    tasks.map((each) => each.id),
  )
}

/** Newest first. A run that cannot be read is listed as failed, with the cause. */
export async function list(context: Context): Promise<RunSummary[]> {
  const store = await context.store()
  const describe = async (stored: StoredRun) => {
    try {
      return summariseRun(await recordOf(store, stored), stored.owned)
    } catch (error) {
      if (error instanceof BatonError && error.code === 'damaged') return damagedRun(stored.id, error.message)
      throw error
    }
  }
  return Promise.all((await store.runs()).map(describe))
}

function damagedRun(run: string, message: string): RunSummary {
  return {
    run,
    status: 'failed',
    reason: { code: 'damaged', message },
    result: null,
    usage: NO_USAGE,
    agents: { total: 0, completed: 0, failed: 0 },
    budget: { tokens: null, usd: null, timeMs: null },
    kind: '',
    label: '',
    cwd: '',
    model: null,
    agent: '',
    questions: 0,
    createdAt: 0,
    updatedAt: 0,
    liveMs: 0,
    seq: 0,
  }
}

/** Whether more may yet be written without anyone's asking. */
async function isMoving(context: Context, run: string): Promise<boolean> {
  return context.live.has(run) || isLive((await summary(context, run)).status)
}

/** The committed events of a run, in order. */
export async function* events(context: Context, run: string, options: EventOptions = {}): AsyncGenerator<Event> {
  const { task, type, follow, signal } = options
  const store = await context.store()
  await (task ? findTask(context, task) : findRun(store, run))
  let after = options.after ?? 0
  let ended = false
  for (let first = true; !signal?.aborted; first = false) {
    // Asked before reading, so that nothing is committed unseen between the last read and the answer.
    const over: boolean = task && (first || ended) ? !isLive((await findTask(context, task)).status) : false
    const last = !follow || over || !(await isMoving(context, run))
    const page = await store.events(run, { task, type, after, limit: PAGE })
    yield* page
    after = page.at(-1)?.seq ?? after
    ended = over || type !== undefined || page.some((event) => event.type === 'ended')
    if (page.length === PAGE) continue
    if (last) return
    await sleep(POLL_MS)
  }
}

/** Waits until a run has ended or stopped, wherever it runs. */
export async function wait(context: Context, run: string, signal?: AbortSignal): Promise<RunSummary> {
  while (!signal?.aborted && (await isMoving(context, run))) await sleep(POLL_MS)
  return summary(context, run)
}
