import type { Status } from '../kernel/values.ts'
import type { Baton } from '../library/baton.ts'
import { isLive, type RunStatus } from '../library/summary.ts'

/** A reader who has missed more events than this is served sooner by the whole status. */
const MOST_MISSED = 5000

/** What a reader knows of a run. */
export interface Seen {
  after: number
  status: string
  /** The tasks that it saw at work. What they are doing changes without an event. */
  working: string[]
}

/** A run with only the tasks that may have changed. Its `seq` is the reader's next `after`. */
export async function changesOf(baton: Baton, id: string, seen: Seen): Promise<RunStatus> {
  const missed = (await baton.summary(id)).seq - seen.after
  if (missed < 0 || missed > MOST_MISSED) return baton.status(id)
  const tasks = new Set(seen.working)
  let seq = seen.after
  for await (const event of baton.events(id, { after: seq })) {
    if (event.task) tasks.add(event.task)
    seq = event.seq
  }
  const run = await baton.status(id, { tasks: [...tasks] })
  // The unfinished tasks of a run that has stopped all take its status.
  const alike = run.status === seen.status || (isLive(run.status) && isLive(seen.status as Status))
  return alike ? { ...run, seq } : baton.status(id)
}
