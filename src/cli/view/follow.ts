import type { Interface } from 'node:readline'
import type { Event } from '../../kernel/events.ts'
import type { RunStatus } from '../../library/summary.ts'
import type { Line } from './line.ts'

/** Looking at a run may take this share of the time, so a larger run is looked at less often. */
const SHARE = 0.03
/** One slow look, as on a busy machine, must not freeze the view. */
const LONGEST_WAIT_MS = 2000

/** A way to show a run while it works. `news` is what has happened since the last call. */
export interface Display {
  everyMs: number
  /** It changes with the clock, and so is shown when there is no news too. */
  animated?: true
  show(run: RunStatus, news: Event[]): void
  close(run: RunStatus, news: Event[]): void
  /**
   * Keeps a question in view above the prompt for its answer. The returned function puts `record` in their place,
   * given how many rows the cursor has gone down since the prompt's first.
   */
  pin?(question: Line[], prompt: Interface): (record: Line[], rows: number) => void
}

/** Calls `look` again and again, less often the longer it takes. Gives the function that stops, once a look is over. */
export function repeat(everyMs: number, look: () => Promise<void>): () => Promise<void> {
  let looking: Promise<void> | undefined
  let timer: NodeJS.Timeout | undefined
  const lookThenWait = async () => {
    const began = performance.now()
    // A view that cannot be drawn must not harm the run. If the store is failing, the run itself says so.
    await look().catch(() => {})
    if (timer) wait(Math.max(everyMs, Math.min(LONGEST_WAIT_MS, (performance.now() - began) / SHARE)))
  }
  const wait = (ms: number) => {
    timer = setTimeout(() => (looking = lookThenWait()), ms)
  }
  wait(everyMs)
  return async () => {
    clearTimeout(timer)
    timer = undefined
    await looking
  }
}
