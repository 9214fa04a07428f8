// What every store does alike: reading rows back, and refusing.
import { BatonError } from '../kernel/errors.ts'
import type { Event } from '../kernel/events.ts'
import { damaged } from '../kernel/replay.ts'
import type { RunRecord } from '../kernel/run-state.ts'
import type { TaskRecord } from '../kernel/task-state.ts'

function parse(text: string) {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function decodeEvent(run: string, seq: number, data: string): Event {
  const event = parse(data)
  if (event?.seq !== seq || typeof event.type !== 'string')
    throw damaged(`Event ${seq} of the run ${run} cannot be read.`)
  return event
}

export function decodeRun(text: string): RunRecord | undefined {
  const record = parse(text)
  return record?.settings && record.usage && record.tallies ? record : undefined
}

/** `ids` are the ones that were asked for, if not all were. */
export function decodeTasks(rows: string[], ids?: readonly string[]): TaskRecord[] | undefined {
  const records = rows.map(parse)
  if (!records.every((record, n) => record?.id && record.usage && (ids || ordinalOf(record.id) === n))) return undefined
  const wanted = ids && new Set(ids)
  return wanted ? records.filter(({ id }) => wanted.has(id)) : records
}

/** A task's place in the order of creation, from its id. */
export const ordinalOf = (task: string): number => Number(/\.(\d{1,9})$/.exec(task)?.[1] ?? 0)

export const refusals = {
  missing: (run: string) =>
    new BatonError('not-found', `There is no run ${JSON.stringify(run)}. \`baton ls\` lists the runs.`),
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
