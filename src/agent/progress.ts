import type { Event } from '../kernel/events.ts'
import type { Json } from '../kernel/values.ts'
import { SUBMIT_RESULT } from './tools/submit-result.ts'

/** Where the open turn stands. */
export interface Progress {
  steps: number
  /** The last reply's. */
  text: string
  /** The last reply made no call, or made one that ends the turn, and nothing has been said to the model since. */
  stopped?: 'finished' | 'truncated'
  /** The input of an accepted `submit_result`. */
  submission?: Record<string, Json>
  /** Results that were wrong or missing, and the last error. */
  misses: number
  lastError?: string
  /** The history was compacted after the last reply. */
  compacted?: true
}

export const noProgress = (): Progress => ({ steps: 0, text: '', misses: 0 })

export function countNudge(turn: Progress, { correction }: Event<'agent.nudge'>): void {
  turn.stopped = undefined
  if (correction) turn.misses++
}

/** `error` is what the model was told, if the call was a result that was not accepted. */
export function countResult(
  turn: Progress,
  call: { name: string; input: Record<string, Json> },
  endsTurn: true | undefined,
  error: string | undefined,
): void {
  if (endsTurn) turn.stopped = 'finished'
  if (call.name !== SUBMIT_RESULT) return
  if (endsTurn) turn.submission = call.input
  else {
    turn.misses++
    turn.lastError = error
  }
}
