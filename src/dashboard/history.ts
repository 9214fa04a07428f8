import { setImmediate } from 'node:timers/promises'
import { type Event, RUN_LOG } from '../kernel/events.ts'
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

/** It reads only the run's own events and the spending, which are a small part of the log. */
export async function historyOf(baton: Baton, run: string, after: number): Promise<History> {
  // Both reads stop here, so that the reader's next request misses nothing that is written between them.
  const { seq } = await baton.summary(run)
  const shifts: Shift[] = []
  for await (const event of baton.events(run, { task: RUN_LOG, after })) {
    if (event.seq > seq) break
    if (event.type === 'run.opened') shifts.push({ at: event.at, working: true })
    if (event.type === 'run.closed') shifts.push({ at: event.at, working: false })
    if (event.type === 'run.lost') shifts.push({ at: await lastSignOfLife(baton, run, event), working: false })
  }
  const spending: Spending[] = []
  for await (const event of baton.events(run, { type: 'spent', after })) {
    if (event.type !== 'spent' || event.seq > seq) break
    spending.push({ at: event.at, tokens: tokensOf(event.usage), usd: event.usage.costUsd ?? 0 })
    // SQLite answers without ever yielding, and a long log would keep every other request waiting.
    if (spending.length % EVENTS_AT_A_TIME === 0) await setImmediate()
  }
  return { seq, spending: thinned(spending), shifts }
}

/** The loss of an owner is logged only when the next one comes. The lost one worked until the event before that. */
async function lastSignOfLife(baton: Baton, run: string, lost: Event): Promise<number> {
  for await (const { at } of baton.events(run, { after: lost.seq - 2 })) return at
  return lost.at
}
