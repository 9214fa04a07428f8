import { countNudge, countResult, noProgress, type Progress } from '../agent/progress.ts'
import type { Event } from '../kernel/events.ts'
import { addUsage, type Json, NO_USAGE, type Usage } from '../kernel/values.ts'

declare module '../kernel/events.ts' {
  interface EventTypes {
    /** The vendor's own conversation, which later exchanges continue. Null once the vendor has lost it. */
    'vendor.session': { id: string | null }
    /** The tools of one reply have all run. */
    'vendor.step': Record<never, never>
    /** The vendor's answer to the last message that it was given. */
    'vendor.reply': { text: string; truncated?: true }
    /** The vendor called one of Baton's tools. */
    'vendor.call': { key: string; name: string; input: Record<string, Json> }
    'vendor.result': { key: string; error?: string; endsTurn?: true }
  }
}

/** An agent's session with its vendor and its open turn, folded from its log. */
export class SessionState {
  session?: string
  /** The vendor has lost an earlier session of this agent's. */
  lostSession = false
  /** What the ledger holds for this session. */
  counted: Usage = NO_USAGE
  turn: Progress = noProgress()
  /** What Baton has to say to the vendor next, within the open turn. */
  nudge?: string
  /** This turn's calls of Baton's tools that have no result, by key. */
  readonly unanswered = new Map<string, Event<'vendor.call'>>()

  apply(event: Event): void {
    switch (event.type) {
      case 'vendor.session':
        this.lostSession ||= event.id === null
        this.session = event.id ?? undefined
        this.counted = NO_USAGE
        break
      case 'spent':
        this.counted = addUsage(this.counted, event.usage)
        break
      case 'vendor.step':
        this.turn.steps++
        break
      case 'vendor.reply':
        this.turn.text = event.text
        this.turn.stopped ??= event.truncated ? 'truncated' : 'finished'
        this.nudge = undefined
        break
      case 'vendor.call':
        this.unanswered.set(event.key, event)
        break
      case 'vendor.result':
        this.#result(event)
        break
      case 'agent.nudge':
        this.nudge = event.text
        countNudge(this.turn, event)
        break
      case 'agent.limit':
        this.turn.steps = 0
        break
      case 'agent.answer':
      case 'ended':
        this.turn = noProgress()
        this.nudge = undefined
        this.unanswered.clear()
    }
  }

  #result({ key, error, endsTurn }: Event<'vendor.result'>): void {
    const call = this.unanswered.get(key)
    if (!call) throw new Error('no such call is pending')
    this.unanswered.delete(key)
    countResult(this.turn, call, endsTurn, error)
  }
}
