import type { Json, Outcome } from '../kernel/values.ts'
import type { Reply } from '../models/types.ts'

export interface CallResult {
  text: string
  error?: true
  endsTurn?: true
}

declare module '../kernel/events.ts' {
  interface EventTypes {
    /** A turn's end, whoever ran it. `delegated` if it gave a child work. */
    'agent.answer': { outcome: Outcome; delegated?: true }
    /** The agent paused the run at a limit, which then counts from zero. */
    'agent.limit': Record<never, never>

    'agent.reply': Reply
    /** The intent to run a call that may change something. */
    'agent.calling': { call: string }
    'agent.result': { call: string; name: string } & CallResult
    /** Baton's words to the model, between two of its replies. */
    'agent.nudge': { text: string; correction?: true }
    /** The results in the history's first `count` messages were cut short. */
    'agent.pruned': { count: number }
    /** The provider refused the reasoning in the history so far, so it is no longer sent. */
    'agent.forgot': Record<never, never>
    /** The history's first `count` messages gave way to a summary. */
    'agent.summarised': { count: number; summary: string }

    /** What a provider other than Baton's own loop said or did, for the transcript. */
    'agent.activity': { text: string } | { tool: string; input: Json; output?: string; error?: true }
  }
}
