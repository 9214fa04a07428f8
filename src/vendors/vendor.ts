/*
 * How another vendor's agent works under Baton.
 *
 * A `Vendor` knows one program: how to start it under the task's permissions, and how to read what it prints. The rest
 * is shared. `provider.ts` takes a turn as a series of exchanges, each one start of the program on the task's session;
 * `exchange.ts` supervises one; `reporter.ts` writes what the program reports to the log, and `memory.ts` folds that log
 * back. Baton's own tools reach the program over MCP, through `bridge/`.
 */
import type { Capabilities } from '../agent/provider.ts'
import type { Services } from '../agent/services.ts'
import type { AgentTask } from '../agent/spec.ts'
import type { Place } from '../workspace/types.ts'
import type { Reporter } from './reporter.ts'

export interface Vendor {
  /** As people call it. */
  title: string
  /** The provider, by Baton's name, whose models it runs. Without one it may run any. */
  family?: 'anthropic' | 'openai'
  capabilities: Pick<Capabilities, 'toolFilter' | 'depth'>
  /** What a person does to log in, as the start of a sentence. */
  login: string
  /** What a person should hear once, when it first works in a sandbox. */
  caveat?: string
  /** Throws, with the remedy, if it cannot work here. It makes no model request. */
  check(services: Services): Promise<void>
  /** Whether the cost of its work can be counted. */
  priced(services: Services, model: string | undefined): Promise<boolean>
  /** Gives it one message, and resolves once its processes are gone. An answer goes to `job.report`. */
  converse(job: Job): Promise<Ending>
}

/** One message for a vendor's program, and all that it needs to work on it. */
export interface Job {
  task: AgentTask
  services: Services
  place: Place
  /** The session to continue. */
  session?: string
  prompt: string
  /** To be added to its system prompt. */
  instructions: string
  /** The project's own instructions, for a program that will not read them itself. */
  guides: string
  /** Unset for its own default. */
  model?: string
  /** It may load the repository's hooks and its own config from there. */
  trusted: boolean
  /** Which of Baton's file and shell tools the task has. The program meets them with its own. */
  baseTools: string[]
  /** Where the rest of the task's tools are served, if it has any. */
  bridge?: Endpoint
  report: Reporter
  /** The program is to be stopped. */
  signal: AbortSignal
}

export interface Endpoint {
  url: string
  /** The bearer token. */
  token: string
}

export type Ending =
  | { kind: 'answered' }
  /** It does not have the session. */
  | { kind: 'lost' }
  /** It went away in mid-turn. */
  | { kind: 'crashed'; message: string }
  /** No agent on it can work until a person acts, or time passes. */
  | { kind: 'trouble'; cause: 'login' | 'model' | 'start' | 'service'; message: string }
  /** This turn will never work. */
  | { kind: 'failed'; code: string; message: string }

/** The name under which a vendor knows the task's tools. Its config may have `baton` already, for `baton mcp`. */
export const BRIDGE_NAME = 'baton_run'

/** The token travels in the environment, because any user can read a command line. */
export const TOKEN_VARIABLE = 'BATON_BRIDGE_TOKEN'

/** A call of Baton's tools can wait for a child or a person, so a vendor's own time limit is put out of the way. */
export const LONGEST_CALL_MS = 86_400_000
