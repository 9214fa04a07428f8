import type { LanguageModelV4Message } from '@ai-sdk/provider'
import type { Effort } from '../kernel/scope.ts'
import type { JsonSchema, Pause, Reason, Usage } from '../kernel/values.ts'

export type ModelMessage = Exclude<LanguageModelV4Message, { role: 'system' }>
export type ReplyPart = Extract<LanguageModelV4Message, { role: 'assistant' }>['content'][number]

export interface ToolSpec {
  name: string
  description: string
  /** Has `type: 'object'`; otherwise as a person or an MCP server wrote it. */
  inputSchema: JsonSchema
}

/** Nothing in a request is changed by sending it, nor may be afterwards, so messages can be shared and cached. */
export interface ModelRequest {
  system: string
  messages: readonly ModelMessage[]
  tools: readonly ToolSpec[]
  effort?: Effort
  /** The reply is not the task's own words, so onlookers are not shown it. */
  quiet?: true
}

export interface Reply {
  /**
   * Plain JSON that goes back to the model as it is: reasoning and provider metadata kept, no empty text, and every
   * tool call with an object as its input and an id that is unique in this history.
   */
  content: ReplyPart[]
  /** What was wrong with the arguments of a call, by its id. Such a call has `{}` as its input. */
  malformed?: Record<string, string>
  /** The model ran out of output tokens. */
  truncated?: true
  /** The size of the history with this reply in it. */
  contextTokens: number
}

/**
 * A failure is one that no retry of the same request and no person could mend. Its code is `context-length`,
 * `stale-reasoning`, `empty-reply`, `refusal` or `model-error`.
 */
export type ModelResult = { reply: Reply } | { failure: Reason }

/** The task that pays for a request. */
export interface Payer {
  readonly signal: AbortSignal
  /** Wraps each attempt: it commits the log, checks the budget, and keeps a pause from cutting the attempt off. */
  request<T>(attempt: () => Promise<T>): Promise<T>
  /** Called within `request`, for every attempt that the provider charged for. */
  spend(usage: Usage, model: string): void
  pause(reason: Pause): Promise<never>
  /** Tells onlookers what is going on, such as a back-off. */
  show(text: string, waiting?: boolean): void
  /** Goes into the log, for people. */
  say(text: string, level: 'warning'): void
  /** Tells onlookers how long an attempt took, and how it went. */
  timed(request: { model: string; ms: number; usage?: Usage; fault?: string }): void
  stream(text: string, restart?: true): void
}

export interface Model {
  /** `provider/id` */
  readonly name: string
  /** It may change with the first reply, since a local server tells its own only then. */
  readonly contextWindow: number
  /** Whether its price is known. */
  readonly priced: boolean
  /** Retries until there is a whole reply or a lasting failure. Rejects only when the payer is stopped or paused. */
  generate(request: ModelRequest, payer: Payer): Promise<ModelResult>
}

/** The models of one run. */
export interface Models {
  /**
   * The full name for what a script, a model or a definition asked for: an alias, or a model of the run's provider.
   * Undefined stands for the run's own model. With `anyProvider`, for names that the user wrote, `provider/id` may
   * name another provider. Throws, listing the choices.
   */
  resolve(name: string, options?: { anyProvider?: boolean }): Promise<string | undefined>
  /** By default the run's own. Throws, with the remedy, if there is none or its key is missing. */
  get(name?: string): Promise<Model>
}
