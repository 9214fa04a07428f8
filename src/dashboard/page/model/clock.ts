import type { Shift } from '../../history.ts'

/** A run's working time. A night's pause takes none, so it neither fills a chart nor lengthens a task. */
export interface Clock {
  /** The working time at a moment, or without one now. */
  at(moment?: number): number
  /** The working times at which the run stopped and later went on. */
  breaks: number[]
}

/** Until the shifts are known, the run counts as having worked without a break. */
export function clockOf(shifts: Shift[], createdAt: number, until: number): Clock {
  const known = shifts.length ? shifts : [{ at: createdAt, working: true }]
  const stints = known.flatMap(({ at, working }, index) => (working ? { at, to: known[index + 1]?.at ?? until } : []))
  const at = (moment = until) =>
    stints.reduce((sum, stint) => sum + Math.max(0, Math.min(moment, stint.to) - stint.at), 0)
  return { at, breaks: stints.slice(1).map((stint) => at(stint.at)) }
}

export const timeOf = (clock: Clock, task: { startedAt?: number; endedAt?: number }): number | undefined =>
  task.startedAt === undefined ? undefined : clock.at(task.endedAt) - clock.at(task.startedAt)

const STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 43_200]

/** Round times from zero, at most `room` of them. */
export function ticksOf(totalMs: number, room: number): number[] {
  const least = totalMs / Math.max(1, room)
  const step = STEPS_S.map((seconds) => seconds * 1000).find((ms) => ms > least) ?? Math.ceil(least / 864e5) * 864e5
  return Array.from({ length: Math.floor(totalMs / step) + 1 }, (_, index) => index * step)
}
