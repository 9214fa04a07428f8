// What every store does alike: writing rows, reading them back, and refusing.
import { crc32 } from 'node:zlib'
import { BatonError } from '../kernel/errors.ts'
import type { Event, EventType } from '../kernel/events.ts'
import { LIMITS, type Limits } from '../kernel/limits.ts'
import { damaged } from '../kernel/replay.ts'
import type { RunRecord } from '../kernel/run-state.ts'
import type { TaskRecord } from '../kernel/task-state.ts'

const SUM = ',"crc":'

/** JSON whose last field is a checksum of the rest, since most damage to text or to a number leaves valid JSON. */
export function encode(value: object): string {
  const open = JSON.stringify(value).slice(0, -1)
  return `${open}${SUM}${crc32(open)}}`
}

function decode<T>(row: unknown): T | undefined {
  const text = String(row)
  const end = text.lastIndexOf(SUM)
  const open = text.slice(0, end)
  return text.slice(end) === `${SUM}${crc32(open)}}` ? JSON.parse(`${open}}`) : undefined
}

/** Its type comes first, so that a query can pick events by the start of their text. */
export const encodeEvent = (event: Event): string => encode(Object.assign({ type: event.type }, event))

/** The text that events of a type start with, or without one that all do. */
export const startOf = (type?: EventType): string => (type === undefined ? '' : `{"type":"${type}"`)

export function decodeEvent(run: string, seq: number, data: string): Event {
  const event = decode<Event>(data)
  if (event?.seq !== seq) throw damaged(`Event ${seq} of the run ${run} cannot be read.`)
  return event
}

/** A run's record is written by every commit and read by every list, so it leaves out the limits that are as usual. */
export function encodeRun(run: RunRecord): string {
  const limits = Object.entries(run.settings.limits).filter(([name, value]) => value !== LIMITS[name as keyof Limits])
  return encode({ ...run, settings: { ...run.settings, limits: Object.fromEntries(limits) } })
}

export function decodeRun(row: unknown): RunRecord | undefined {
  const run = decode<RunRecord>(row)
  if (run)
    run.settings.limits = Object.keys(run.settings.limits).length ? { ...LIMITS, ...run.settings.limits } : LIMITS
  return run
}

export const decodeTask = (row: string): TaskRecord | undefined => decode(row)

/** `ids` are the ones that were asked for, if not all were. */
export function decodeTasks(rows: string[], ids?: readonly string[]): TaskRecord[] | undefined {
  const records = rows.map(decodeTask)
  const inPlace = (record: TaskRecord | undefined, n: number): record is TaskRecord =>
    record !== undefined && (ids !== undefined || ordinalOf(record.id) === n)
  if (!records.every(inPlace)) return undefined
  const wanted = ids && new Set(ids)
  return wanted ? records.filter(({ id }) => wanted.has(id)) : records
}

/** A task's place in the order of creation, from its id. */
export const ordinalOf = (task: string): number => Number(/\.(\d{1,9})$/.exec(task)?.[1] ?? 0)

export const refusals = {
  missing(run: string) {
    const remedy = ordinalOf(run) ? `It names a task of the run ${run.split('.')[0]}.` : '`baton ls` lists the runs.'
    return new BatonError('not-found', `There is no run ${JSON.stringify(run)}. ${remedy}`)
  },
  exists: (run: string) =>
    new BatonError('exists', `A run named ${run} exists. Choose another --id, or carry on with: baton resume ${run}`),
  owned: (run: string) =>
    new BatonError(
      'owned',
      `Another process is running ${run}. Follow it with \`baton status ${run}\`, or stop it with \`baton pause ${run}\`.`,
    ),
  fenced: (run: string) => new BatonError('fenced', `Another process has taken over ${run}, so this one has stopped.`),
  newer: (where: string, found: number, known: number) =>
    new BatonError(
      'store',
      `${where} has format ${found}, and this Baton reads up to format ${known}. Upgrade Baton; the store was not changed.`,
    ),
}
