import type { Message } from '../kernel/events.ts'
import type { JsonSchema, Outcome } from '../kernel/values.ts'
import type { Place } from '../workspace/types.ts'
import type { Services } from './services.ts'
import type { AgentTask } from './spec.ts'

/** A request that needs more than its provider declares is refused before the agent exists. */
export interface Capabilities {
  /** It can answer in a given form. */
  schema: boolean
  /** It can be held to a list of tools. */
  toolFilter: boolean
  persona: boolean
  /** It can begin with its parent's history. */
  fork: boolean
  /** A finished agent takes another message, and remembers the earlier ones. */
  followUps: boolean
  /** What it delegates goes through Baton, and so counts against the depth limit. */
  depth: boolean
}

/** One turn of an agent: from the messages that open it to its answer. */
export interface Turn {
  /** Its log is the provider's memory: write there whatever a later turn, or a resumed one, needs. */
  task: AgentTask
  services: Services
  place: Place
  /** The messages that opened the turn. */
  messages: readonly Message[]
  /** Those messages as a model should read them. */
  prompt: string
  /** The form that the answer must have. Baton checks the value again. */
  schema?: JsonSchema
  /** The turn was begun before, and cut short by a crash or a pause. */
  resumed: boolean
}

/** A back end for agents: Baton's own loop, another vendor's program, or a library user's. */
export interface Provider {
  name: string
  capabilities: Capabilities
  /** It has models of its own, and takes their names as they were written, in `spec.model`. */
  ownModels?: true
  /** Throws, with the remedy, if it cannot work here. Called before each agent exists, so it should remember. */
  check?(services: Services, model: string | undefined): Promise<void>
  /** Which model or account pays, by default for the run's own model, and whether its cost can be counted. */
  billing?(services: Services, model?: string): Promise<{ payer: string; priced: boolean; contextWindow?: number }>
  /**
   * Work that costs money goes inside `task.request`, and is counted with `task.spend`. When `task.signal` aborts,
   * the provider ends its processes and rejects.
   */
  turn(turn: Turn): Promise<Outcome>
}
