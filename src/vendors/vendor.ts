/*
 * How another vendor's agent works under Baton.
 *
 * A `Vendor` knows one program: how to start it under the task's permissions, and how to read what it prints. There is
 * one in each of `claude-code/`, `codex/` and `acp/`, and the rest is shared. `provider.ts` takes a turn as a series of
 * exchanges, each of which starts the program once on the task's session. `exchange.ts` supervises one of them.
 * `reporter.ts` writes what the program reports to the log, and `state.ts` folds that log back. Baton's own tools reach
 * the program over MCP, through `bridge/`.
 */
import type { Capabilities } from '../agent/provider.ts'
import type { Services } from '../agent/services.ts'
import type { AgentTask } from '../agent/spec.ts'
import type { Place } from '../workspace/types.ts'
import type { Reporter } from './reporter.ts'

export interface Vendor {
  /** Its name in messages, such as "Claude Code". */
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
  /** Gives it one message, and resolves once its processes are gone. An answer goes to `exchange.report`. */
  converse(exchange: Exchange): Promise<Ending>
}

/** One start of a vendor's program: the message, and all that the program needs to work on it. */
export interface Exchange {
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
  /** Which of Baton's file and shell tools the task has. The program uses its own equivalents. */
  baseTools: string[]
  /** Where the rest of the task's tools are served, if it has any. */
  bridge?: Endpoint
  report: Reporter
  /** Aborts when the program is to be stopped. */
  signal: AbortSignal
}

export interface Endpoint {
  url: string
  /** The bearer token. */
  token: string
}

/** How an exchange ended. */
export type Ending =
  | { kind: 'answered' }
  /** The vendor no longer has the session. */
  | { kind: 'lost' }
  /** The program exited in the middle of its turn. The message reads on from the vendor's title. */
  | { kind: 'crashed'; message: string }
  /** No agent on this vendor can work until a person acts, or time passes. */
  | { kind: 'trouble'; cause: 'login' | 'model' | 'start' | 'service'; message: string }
  /** This turn will never work. */
  | { kind: 'failed'; code: string; message: string }

/** The name under which a vendor knows the task's tools. The user's config may give `baton` to `baton mcp`. */
export const BRIDGE_NAME = 'baton_run'

/** The token travels in the environment, because any user can read a command line. */
export const TOKEN_VARIABLE = 'BATON_BRIDGE_TOKEN'

/** A call of Baton's tools can wait for a child or a person, so a vendor's own time limit is put out of the way. */
export const LONGEST_CALL_MS = 86_400_000
