// What crosses the boundary between a script and Baton. All of it is JSON.
import type { Limits } from '../../kernel/limits.ts'
import type { Json } from '../../kernel/values.ts'

/** Plain JavaScript that is the body of an async function, with every line where its author put it. */
export type Code = { name: string; file: string; code: string }

/** The run's tokens, as a script may see them. They come with each result, so that a replay sees the same. */
export type Budget = { total: number | null; spent: number }

/** The result of a call. Calls are numbered from 0, in the order that the script makes them. */
export interface Delivery {
  call: number
  value?: Json
  /** The call throws this instead. */
  error?: string
  budget: Budget
}

export interface Launch {
  script: Code
  args?: Json
  budget: Budget
  limits: Limits
  /** So many of the first calls have a result already, and cannot be refused. */
  answered?: number
}

/** The script runs until it waits, and again after each delivery, so that their order alone decides its path. */
export interface Step {
  /** With the first step only. */
  launch?: Launch
  deliveries: Delivery[]
}

export interface Called {
  type: 'call'
  /** Unchecked. */
  request: { op: string; [argument: string]: Json | undefined }
  phase?: string
  /** How many results the script had been given. */
  after: number
  stack: string
}

export type Narration = { type: 'phase'; title: string } | { type: 'log'; text: string; level: 'info' | 'warning' }

export interface Failure {
  type: 'fail'
  code: 'script' | 'invalid' | 'limit'
  message: string
  stack?: string
}

/** What a script does in a step, in order. Nothing follows a `return` or a `fail`. */
export type Act =
  | Called
  | Narration
  /** A nested workflow has ended, and left these calls unfinished. */
  | { type: 'abandon'; calls: number[] }
  | { type: 'return'; value?: Json }
  | Failure

/** A compiled script: given its globals, it is an async function. */
export type ScriptBody = (globals: object) => () => Promise<unknown>

/** All that the code in the sandbox can ask of its thread. */
export interface Host {
  /** The `Launch`, in JSON. */
  launch(): string
  act(json: string): void
  /** QuickJS is slow at JSON, so the thread puts calls together, and takes the prompt of an agent as plain text. */
  call(requestJson: string, stack: string, phase: string): void
  callAgent(prompt: string, optionsJson: string, stack: string, phase: string): void
  /** As it was at the last delivery, in JSON. */
  budget(): string
  evaluate(code: string, file: string): ScriptBody
  locate(message: string, stack: string): string
  /** Takes the name and arguments of one of `URL_OPERATIONS`, and gives its result, all in JSON. */
  url(json: string): string
}

/** What the thread tells the code in the sandbox. */
export interface Guest {
  start(): void
  /** These three deliver a call's result. */
  resolve(call: number, text: string): void
  resolveJson(call: number, json: string): void
  reject(call: number, message: string): void
  /** A promise was rejected with no handler, or has since got one. */
  trackRejection(promise: object, error: unknown, handled: boolean): void
  /** The script has run until it waits. */
  idle(): void
}

/** The name that Baton's own code has in a script's stack traces. */
export const OWN_FILE = '<baton>'

/** A message with the innermost place in a script that the stack names. */
export function located(message: string, stack = ''): string {
  for (const [, file, line] of stack.matchAll(/^ +at (?:.*? \()?(.+):(\d+):\d+\)?$/gm))
    if (file !== OWN_FILE) return `${file}, line ${line}: ${message}`
  return message
}

export const spinning = ({ scriptSpinMs }: Limits, stack?: string): Failure => ({
  type: 'fail',
  code: 'limit',
  message: `The script ran for ${scriptSpinMs / 1000} s without waiting for a call (limits.scriptSpinMs). Look for an endless loop, or give heavy work to sh().`,
  stack,
})

export const hoarding = ({ scriptMemoryBytes }: Limits, stack?: string): Failure => ({
  type: 'fail',
  code: 'limit',
  message: `The script needed more than ${scriptMemoryBytes / 2 ** 20} MB of memory (limits.scriptMemoryBytes). Keep large data in files.`,
  stack,
})

export const DEADLOCK = 'The script awaits a promise that can never settle: none of its calls is still running.'
