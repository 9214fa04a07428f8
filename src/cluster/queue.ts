// The queue. pg-boss gives each run to one worker at a time, hears its heartbeats, and gives the run to another when
// they stop. A job says only "look at this run": the log says what there is to do, so one job too many is harmless.
import { type ConstructorOptions, PgBoss, type SendOptions } from 'pg-boss'
import type { Limits } from '../kernel/limits.ts'
import type { PostgresStore } from '../store/postgres.ts'
import { decodeRun } from '../store/rows.ts'
import type { Card, WorkerInfo } from './types.ts'

export const RUNS = 'runs'
export const FIRINGS = 'firings'

export interface RunJob {
  run: string
}

/** A job that is given out again, or after a delay, sends no notification, so polling finds it. */
export const POLLING_SECONDS = 1

/** For a run that has been given out before: it goes ahead of those that have not. */
export const FIRST = { priority: 1 }

const SCHEMA = 'baton_queue'
/** A worker's queue has connections of its own, so that heartbeats never wait behind a large pack. */
const CONNECTIONS = 2
const DAY = 86_400
const SHORTEST_HEARTBEAT = 10

const QUEUE = {
  // One active job for each key, which is a run's id or a schedule's name.
  policy: 'singleton',
  notify: true,
  heartbeatSeconds: SHORTEST_HEARTBEAT,
  // The longest that pg-boss allows. A run that lasts longer is taken over.
  expireInSeconds: 14 * DAY,
  retentionSeconds: 3650 * DAY,
  // In effect no limit. A worker pauses a run that keeps coming back and says why, which a failed job could not.
  retryLimit: 1_000_000,
  retryDelay: 1,
}

/** PostgreSQL's codes for a row, a schema, a table or a type that another process has just made. */
const MADE_MEANWHILE = /^(23505|42P06|42P07|42710)$/

async function startBoss({ db }: PostgresStore, options: ConstructorOptions, onError: (error: Error) => void) {
  async function start(): Promise<PgBoss> {
    const boss = new PgBoss({ schema: SCHEMA, ...options }).on('error', onError)
    try {
      await boss.start()
      const existing = (await boss.getQueues([RUNS, FIRINGS])).map(({ name }) => name)
      for (const name of [RUNS, FIRINGS]) if (!existing.includes(name)) await boss.createQueue(name, QUEUE)
      return boss
    } catch (error) {
      await boss.stop({ graceful: false }).catch(() => {})
      throw error
    }
  }
  // Where several processes install pg-boss at once, it forgives the losers only one wording of the error.
  return start()
    .catch((error) => (MADE_MEANWHILE.test(error.code) ? start() : Promise.reject(error)))
    .catch((error) => Promise.reject(db.explain(error)))
}

/** The queue as a worker has it: every worker also looks out for dead ones, and for schedules that are due. */
export const joinQueue = (store: PostgresStore, card: Card, onError: (error: Error) => void): Promise<PgBoss> =>
  startBoss(
    store,
    {
      // The store's timeouts apply here too, so that a connection which was silently cut does not hold a slot for ever.
      ...store.db.config,
      max: CONNECTIONS,
      useListenNotify: true,
      // pg-boss keeps only this text of ours beside a worker's heartbeat, so the card goes in it.
      instanceName: JSON.stringify(card),
      instanceHeartbeatSeconds: 3,
      superviseIntervalSeconds: 2,
      monitorIntervalSeconds: 1,
      cronMonitorIntervalSeconds: 5,
    },
    onError,
  )

/** Lends the queue to a process that does none of its work. */
export async function withQueue<T>(store: PostgresStore, use: (boss: PgBoss) => Promise<T>): Promise<T> {
  const { pool } = store.db
  const db = { executeSql: (text: string, values?: unknown[]) => store.db.repeat(() => pool.query(text, values)) }
  const boss = await startBoss(store, { db, supervise: false, schedule: false, registerInstance: false }, () => {})
  try {
    return await use(boss)
  } catch (error) {
    throw store.db.explain(error)
  } finally {
    await boss.stop({ graceful: false })
  }
}

export async function enqueue({ db }: PostgresStore, boss: PgBoss, run: string, limits: Limits, options?: SendOptions) {
  const heartbeatSeconds = Math.max(SHORTEST_HEARTBEAT, Math.ceil(limits.workerSilenceMs / 1000))
  await db.patiently(() =>
    boss.send(RUNS, { run } satisfies RunJob, { singletonKey: run, heartbeatSeconds, ...options }),
  )
}

/** The runs that are due and have no job, oldest first. The process that queued one died midway, or it was declined. */
export async function strandedRuns({ db }: PostgresStore) {
  const rows = await db.query<{
    id: string
    record: string
  }>(`SELECT id, record FROM baton.runs WHERE due AND NOT EXISTS (
    SELECT FROM ${SCHEMA}.job WHERE name = '${RUNS}' AND singleton_key = runs.id AND state <= 'active') ORDER BY key`)
  return rows.map(({ id, record }) => ({ id, record: decodeRun(record) }))
}

/** Oldest first. One that has fallen silent is listed for as long as it has runs. */
export async function workersOn(store: PostgresStore, boss: PgBoss): Promise<WorkerInfo[]> {
  const [instances, assignments] = await Promise.all([boss.getInstances({ limit: 100_000 }), store.assignments()])
  return instances.flatMap(({ name, host, pid, live, startedOn, heartbeatOn }): WorkerInfo[] => {
    const card: Card | null = JSON.parse(`${name}`)
    const runs = assignments.filter(({ worker }) => worker === card?.name).map(({ run }) => run)
    if (!card || !(live || runs.length)) return []
    const times = { startedAt: startedOn.getTime(), seenAt: heartbeatOn.getTime() }
    return [{ ...card, host, pid, status: live ? 'live' : 'silent', runs, ...times }]
  })
}
