import type { Scope } from './scope.ts'
import type { Settings } from './settings.ts'
import type { Json, JsonSchema, Outcome, Pause, Reason, Usage } from './values.ts'

/** Who a message is from. A source is a label for the reader, and grants nothing. */
export type Source = { from: 'person' } | { from: 'runtime' } | { from: 'parent' | 'child' | 'goal'; task: string }

/** `turn` opens the next turn; `step` joins the next step, or opens a turn if there is none; `quiet` wakes nobody. */
export type Delivery = 'turn' | 'step' | 'quiet'

/** The ending of a child, as its parent is told of it. */
export interface Notice {
  task: string
  kind: string
  label: string
  /** The position of the `ended` event in the child's log. */
  ending: number
  outcome: Outcome
}

export interface Letter {
  text: string
  delivery: Delivery
  /** Makes sending safe to repeat: a task accepts one message for each key. */
  key?: string
  /** The form that the answer to this message must have. */
  schema?: JsonSchema
  /** Anything else that the receiving kind understands. */
  data?: Json
}

export interface Question {
  /** Makes asking safe to repeat. */
  key: string
  /** An approval is answered with a boolean. */
  kind: 'approval' | 'question'
  text: string
  schema?: JsonSchema
}

/** What a task tells onlookers about itself. Each kind declares its own by merging into this interface. */
export interface Facts {
  /** The phase of its workflow that a task belongs to; on a workflow, its current one. */
  phase?: string
}

/** Every event, by type. Each kind declares its own by merging into this interface, as `kind.something`. */
export interface EventTypes {
  created: {
    parent: string | null
    kind: string
    key: string
    label: string
    /** How many delegations lie between it and the root. */
    depth: number
    /** Its parent does not wait for it. */
    service?: true
    scope: Scope
    spec: unknown
    facts?: Facts
  }
  /** Accepted into the inbox. */
  message: Letter & { source: Source; notice?: Notice }
  /** Moved from the inbox into the history, whole or as a preview. Messages are named by their position in the log. */
  heard: { messages: number[]; previews?: Record<number, string> }
  /** Taken out of the inbox unheard: a result that was collected another way, or mail for a stopped task. */
  dropped: { messages: number[] }
  spent: { usage: Usage; model: string }
  noted: { facts: Facts }
  /** Narration for people. No model sees it. */
  said: { text: string; level: 'info' | 'warning' }
  asked: Question
  /** Without a value, the question was withdrawn. */
  answered: { key: string; value?: Json }
  /** The current turn is to end; the inbox and the children stay. */
  interrupted: { by: Source }
  /** Everything under the task is paused, or goes on again, while the rest of the run is untouched. */
  held: { held: boolean }
  /** Its parent has paused the task and everything under it, or lets them go on. */
  shelved: { shelved: boolean }
  /** With `failure` it is to end as failed, not as cancelled. */
  stopping: { by: Source; failure?: Reason }
  ended: { outcome: Outcome }
  /** A person came back to a finished chat, and has yet to say anything. */
  reopened: Record<never, never>
  /** A later attempt took its place, so it no longer counts; or it counts again. */
  replaced: { replaced: boolean }

  'run.configured': { settings: Settings }
  /** It was handed to another process, which has yet to take it. */
  'run.queued': Record<never, never>
  /** An owner began to work. */
  'run.opened': Record<never, never>
  /** The owner's own measure of the time worked, written when the wall clock has parted from it, as after a sleep. */
  'run.timed': { liveMs: number }
  /** The owner stopped in good order. */
  'run.closed': { liveMs: number; pause?: Pause }
  /** The next owner found that the last one had not. */
  'run.lost': Record<never, never>
}

export type EventType = keyof EventTypes

/** An event before it is written. */
export type Draft<T extends EventType = EventType> = { [K in T]: { type: K } & EventTypes[K] }[T]

export interface Stamp {
  /** The task whose log it is in, or `RUN_LOG`. */
  task: string
  /** Its position in that log, from 0. */
  n: number
  /** Its position among all the run's events, from 1. */
  seq: number
  /** Milliseconds since the epoch, never less than the previous event's. */
  at: number
}

export type Event<T extends EventType = EventType> = Draft<T> & Stamp
export type Message = Event<'message'>

/** The log of the `run.*` events, which belong to no task. */
export const RUN_LOG = ''

/** What observers see as it happens, and no log keeps. */
export type LiveEvent =
  | { type: 'activity'; task: string; text: string; waiting: boolean }
  /** A piece of the reply that a model is writing. `restart` discards the pieces so far. */
  | { type: 'text'; task: string; text: string; restart?: true }
  /** One attempt at a request is over. No log says when it began, since slots and back-off come between. */
  | { type: 'requested'; task: string; model: string; ms: number; usage?: Usage; fault?: string }
  | { type: 'called'; task: string; tool: string; call: string; ms: number; input: Json; output: string; error?: true }

/** Something that a person asks of a run, from any process. */
export type Command =
  | { type: 'send'; task: string; text: string; delivery: Delivery; data?: Json }
  | { type: 'answer'; task: string; key: string; value: Json }
  | { type: 'interrupt' | 'cancel'; task: string }
  | { type: 'pause' }
