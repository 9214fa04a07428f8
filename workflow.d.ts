// The globals of a workflow script. For an editor, begin the script with:
// /// <reference types="baton-agents/workflow" />

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined }

export interface Meta {
  name: string
  description?: string
  whenToUse?: string
  phases?: readonly (string | { title: string; detail?: string })[]
}

export interface CallOptions {
  /** What lists show. By default the first line of the request. */
  label?: string
  /** By default the title of the last `phase()`. */
  phase?: string
  /** With `false`, `--script` and `--retry-failed` make the call again instead of reusing its answer. */
  cache?: boolean
}

export interface AgentOptions extends CallOptions {
  /** A JSON Schema that the result must match. */
  schema?: object
  /** An alias such as `haiku`, or a model of the run's provider. */
  model?: string
  effort?: 'none' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max'
  /** One that `baton agents` lists. */
  agentType?: string
  /** It works in a git worktree of its own. */
  isolation?: 'worktree'
  /** Merges its worktree when it completes. A conflict fails the agent, and keeps its work. */
  apply?: boolean
  /** The only tools that it may use. */
  tools?: readonly string[] | string
  /** It cannot change files. */
  readOnly?: boolean
  /** Counted from when it gets a slot. It then fails. */
  timeoutMs?: number
}

export interface CommandOptions extends CallOptions {
  /** By default 2 minutes. */
  timeoutMs?: number
  /** It is safe to run twice, so it is run again if it is cut off, or if an edit changes files before it. */
  idempotent?: boolean
}

export interface CommandResult {
  exitCode: number
  stdout: string
  stderr: string
  timedOut?: true
  /** It was cut off and not run again. Its outcome is unknown, and `exitCode` is -1. */
  interrupted?: true
}

export interface GoalOptions extends CallOptions {
  checks?: readonly string[]
  protect?: readonly string[]
  verifiers?: number
  plan?: boolean
  maxRounds?: number
  budgetTokens?: number
}

export type PauseCode =
  'user' | 'budget' | 'round-limit' | 'no-progress' | 'back-off' | 'blocked' | 'infra' | 'needs-input'

type Stage<Previous, Item, Next> = (previous: Previous, item: Item, index: number) => Next | Promise<Next>

declare global {
  /** What `--args` gave: an object, an array, text, or undefined. */
  const args: unknown
  /** The run's tokens, as of the last result that the script was given. */
  const budget: { readonly total: number | null; spent(): number; remaining(): number }
  const scratch: {
    /** Gives the path of a copy that agents can read. */
    write(name: string, text: string): Promise<string>
    read(name: string): Promise<string | null>
  }

  /** The value that matches the schema, or null if the agent failed. */
  function agent<T = Json>(prompt: string, options: AgentOptions & { schema: object }): Promise<T | null>
  /** The agent's last text, or null if it failed. */
  function agent(prompt: string, options?: AgentOptions): Promise<string | null>

  /** Waits for all. One that throws gives null. */
  function parallel<const T extends readonly (() => unknown)[]>(
    thunks: T,
  ): Promise<{ -readonly [K in keyof T]: Awaited<ReturnType<T[K]>> | null }>

  /** Takes each item through the stages without waiting for the others. One that throws gives null. */
  function pipeline<I, A>(items: readonly I[], a: Stage<I, I, A>): Promise<(A | null)[]>
  function pipeline<I, A, B>(items: readonly I[], a: Stage<I, I, A>, b: Stage<A, I, B>): Promise<(B | null)[]>
  function pipeline<I, A, B, C>(
    items: readonly I[],
    a: Stage<I, I, A>,
    b: Stage<A, I, B>,
    c: Stage<B, I, C>,
  ): Promise<(C | null)[]>
  function pipeline<I>(items: readonly I[], ...stages: Stage<never, I, unknown>[]): Promise<unknown[]>

  function phase(title: string): void
  function log(...values: unknown[]): void
  /** Runs another script under the same limits. Throws if it is missing or fails. */
  function workflow<T = Json>(workflow: string | { scriptPath: string }, args?: unknown): Promise<T>
  /** Runs a command in the run's sandbox. */
  function sh(command: string, options?: CommandOptions): Promise<CommandResult>
  /** Asks the person attached, or else pauses the run until `baton answer`. */
  function ask<T = string>(question: string, options?: { schema?: object; cache?: boolean }): Promise<T>
  /** Works until the objective is verified. Throws if the goal is cancelled. */
  function goal(
    objective: string,
    options?: GoalOptions,
  ): Promise<{ summary: string; rounds: number; verified: boolean }>
  /** Pauses the run once, and returns when it is resumed. */
  function pause(code: PauseCode, message: string): Promise<null>
  /** One of the figures under `limits` in `config.json`, such as `checkTimeoutMs`, or its default. */
  function limit(name: string): Promise<number>
  /** The workspace's changes since a commit, by default HEAD, with new files. */
  function gitDiff(since?: string): Promise<string>
}
