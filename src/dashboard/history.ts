import { setImmediate } from 'node:timers/promises'
import { tokensOf } from '../kernel/values.ts'
import type { Baton } from '../library/baton.ts'
import { type Spending, thinned } from './spending.ts'

const EVENTS_AT_A_TIME = 1000

/** An owner began or ceased to work. */
export interface Shift {
  at: number
  working: boolean
}

/** What the charts need from a run's log, after some event and up to `seq`. */
export interface History {
  seq: number
  spending: Spending[]
  shifts: Shift[]
}

export async function historyOf(baton: Baton, run: string, after: number): Promise<History> {
  const history: History = { seq: after, spending: [], shifts: [] }
  let previousAt = 0
  // From one event earlier: an owner that was lost stopped when the event before that news was written.
  for await (const event of baton.events(run, { after: Math.max(0, after - 1) })) {
    const { at, seq } = event
    if (seq > after) {
      history.seq = seq
      if (event.type === 'spent')
        history.spending.push({ at, tokens: tokensOf(event.usage), usd: event.usage.costUsd ?? 0 })
      if (event.type === 'run.opened') history.shifts.push({ at, working: true })
      if (event.type === 'run.closed') history.shifts.push({ at, working: false })
      if (event.type === 'run.lost') history.shifts.push({ at: previousAt, working: false })
    }
    previousAt = at
    // SQLite answers without ever yielding, and a long log would keep every other request waiting.
    if (seq % EVENTS_AT_A_TIME === 0) await setImmediate()
  }
  return { ...history, spending: thinned(history.spending) }
}
