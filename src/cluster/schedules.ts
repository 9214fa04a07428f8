// Work that starts again and again, on pg-boss's cron.
import type { JobWithMetadata, PgBoss, Schedule as StoredSchedule } from 'pg-boss'
import { BatonError, messageOf, unknown } from '../kernel/errors.ts'
import type { Blueprint } from '../kernel/kind.ts'
import { Run } from '../kernel/run.ts'
import type { Settings } from '../kernel/settings.ts'
import type { Context } from '../library/context.ts'
import { refuseOwnParts } from '../library/detach.ts'
import { findRun } from '../library/inspect.ts'
import { planRun } from '../library/plan.ts'
import { assemble, closingOnError } from '../library/services.ts'
import { prepareRoot } from '../library/start.ts'
import { isLive, summariseRun } from '../library/summary.ts'
import type { PostgresStore } from '../store/postgres.ts'
import { holdPack, releasePacks } from '../store/postgres-packs.ts'
import { enqueue, FIRINGS, withQueue } from './queue.ts'
import { planQueueing } from './queueing.ts'
import { clusterOf } from './store.ts'
import type { Schedule, ScheduledWork, ScheduleOptions } from './types.ts'

/** `template` is a `Template` as JSON text, because pg-boss's `jsonb` column would refuse a NUL in it. */
export interface FiringJob {
  name: string
  template: string
}

interface Template {
  settings: Settings
  root: Blueprint
}

const holderOf = (name: string) => `schedule:${name}`
const templateOf = (data: unknown): Template => JSON.parse((data as FiringJob).template)

export async function addSchedule(
  context: Context,
  name: string,
  work: ScheduledWork,
  { cron, timezone: tz = Intl.DateTimeFormat().resolvedOptions().timeZone, ...options }: ScheduleOptions,
): Promise<Schedule> {
  if (!/^\w[\w-]{0,39}$/.test(name))
    throw new BatonError(
      'invalid',
      `A schedule cannot be named ${JSON.stringify(name)}. Use up to 40 letters, digits, - and _, with no - first.`,
    )
  refuseOwnParts(context)
  const store = await clusterOf(context)

  return withQueue(store, async (boss) => {
    checkTimes(boss, cron, tz)
    const services = assemble(context, name, await planRun(context, options))
    const template = await closingOnError(services, async (): Promise<Template> => {
      const queueing = await planQueueing(context, services, holderOf(name))
      const { root } = await prepareRoot(services, ...requestFor(context, work))
      return { root, settings: await queueing.create(root) }
    })
    await services.close()

    const before = await boss.getSchedule(FIRINGS, name)
    const data: FiringJob = { name, template: JSON.stringify(template) }
    await boss.schedule(FIRINGS, cron, data, { key: name, singletonKey: name, tz, precision: 'second' })
    const replaced = before && templateOf(before.data).settings.cluster?.pack
    if (replaced && replaced !== template.settings.cluster?.pack)
      await releasePacks(store.db, holderOf(name), [replaced])
    return describe(store, boss, { key: name, cron, timezone: tz, data })
  })
}

function checkTimes(boss: PgBoss, cron: string, tz: string): void {
  try {
    // The parser would fill in missing fields, and take an empty text for every minute.
    if (!/^\s*(@\w+|\S+(\s+\S+){4,5})\s*$/.test(cron)) throw new Error('it needs five fields')
    boss.previewSchedule(cron, { tz, count: 1 })
  } catch (error) {
    const example = 'Every night at two is: --cron "0 2 * * *" --timezone Europe/Paris'
    throw new BatonError(
      'invalid',
      `Cannot keep the schedule ${JSON.stringify(cron)} in ${tz} (${messageOf(error)}). ${example}`,
    )
  }
}

function requestFor({ cwd }: Context, work: ScheduledWork): [kind: string, request: unknown] {
  if ('workflow' in work) return ['workflow', { source: work.workflow, args: work.args, folder: cwd }]
  if ('prompt' in work) return ['agent', { prompt: work.prompt }]
  const { goal, ...rest } = work
  return ['goal', { objective: goal, ...rest }]
}

export async function listSchedules(context: Context): Promise<Schedule[]> {
  const store = await clusterOf(context)
  return withQueue(store, async (boss) =>
    Promise.all((await boss.getSchedules(FIRINGS)).map((each) => describe(store, boss, each))),
  )
}

export async function removeSchedule(context: Context, name: string): Promise<void> {
  const store = await clusterOf(context)
  await withQueue(store, async (boss) => {
    const names = (await boss.getSchedules(FIRINGS)).map(({ key }) => key)
    if (!names.includes(name)) throw unknown('schedule', name, names)
    await boss.unschedule(FIRINGS, name)
  })
  await releasePacks(store.db, holderOf(name))
}

async function describe(
  store: PostgresStore,
  boss: PgBoss,
  stored: Pick<StoredSchedule, 'key' | 'cron' | 'timezone' | 'data'>,
): Promise<Schedule> {
  const { key: name, cron, timezone, data } = stored
  const { kind, label } = templateOf(data).root
  const [next] = boss.previewSchedule(cron, { tz: timezone, count: 1 })
  return {
    name,
    cron,
    timezone,
    kind,
    label,
    nextAt: next?.getTime() ?? null,
    lastRun: (await lastRunOf(store, name)) ?? null,
  }
}

async function lastRunOf({ db }: PostgresStore, name: string): Promise<string | undefined> {
  const query = 'SELECT id FROM baton.runs WHERE id ~ $1 ORDER BY key DESC LIMIT 1'
  return (await db.query<{ id: string }>(query, [`^${name}-\\d{8}-[0-9a-f]{8}$`]))[0]?.id
}

/** Queues a schedule's next run, and says what came of it. The run's id comes from the job's, so a retry adds no second. */
export async function fire(store: PostgresStore, boss: PgBoss, job: JobWithMetadata<FiringJob>): Promise<string> {
  const { name } = job.data
  const { settings, root } = templateOf(job.data)
  const id = `${name}-${job.createdOn.toISOString().slice(0, 10).replaceAll('-', '')}-${job.id.slice(-8)}`
  if (!(await store.run(id))) {
    const lastId = await lastRunOf(store, name)
    const last = lastId && (await findRun(store, lastId))
    if (last && isLive(summariseRun(last.record, last.owned).status))
      return `Skipped ${name}, because ${lastId} has not ended.`
    const isCurrent =
      ((await boss.getSchedule(FIRINGS, name))?.data as FiringJob | undefined)?.template === job.data.template
    if (!isCurrent || !(await holdPack(store.db, id, `${settings.cluster?.pack}`)).length)
      return `Skipped ${name}, which has been changed or removed.`
    await Run.create(store, id, settings, root)
  }
  await enqueue(store, boss, id, settings.limits)
  return `Queued ${id}.`
}
