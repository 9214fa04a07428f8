// The script's calls, from when it makes them until their results are delivered.
import type { Json } from '../../../kernel/values.ts'
import { act, host, launch, never } from './host.ts'
import { encode } from './json.ts'

/** One execution of a script: the outermost, or a nested one. */
export interface Frame {
  depth: number
  /** Put before the title of each of its phases. */
  prefix: string
  phase?: string
  ended?: true
  /** The calls that a nested one waits for, and leaves unfinished if it ends. */
  open?: Set<number>
  nested: Set<Frame>
}

/** A call that has no result yet. */
interface Waiting {
  frame: Frame
  stack: string
  resolve(value: Json): void
  reject(error: Error): void
}

/** By number. QuickJS is much faster with an array than with a Map. */
const waiting: (Waiting | undefined)[] = []
const { answered = 0 } = launch
let stillWaiting = 0

export const isWaiting = (): boolean => stillWaiting > 0

export const titled = ({ prefix }: Frame, title: unknown): string => `${prefix}${title}`.slice(0, 200)

export function frameAt(depth: number, prefix: string, phase?: string): Frame {
  return { depth, prefix, phase, open: depth ? new Set() : undefined, nested: new Set() }
}

function trace(frames: number): string {
  const usual = Error.stackTraceLimit
  Error.stackTraceLimit = frames
  const { stack = '' } = new Error()
  Error.stackTraceLimit = usual
  return stack
}

interface Request {
  op: string
  options?: unknown
  [argument: string]: unknown
}

export function call(frame: Frame, request: Request): Promise<unknown> {
  if (frame.ended) return never()
  const { op, prompt, options } = request
  const number = waiting.push(undefined) - 1
  // A trace is costly. An agent that already has a result needs none, since it can neither throw nor be refused.
  const stack = op === 'agent' && number < answered ? '' : trace(op === 'workflow' ? 10 : 4)
  const ownPhase = (options as { phase?: unknown } | undefined)?.phase
  const phase = ownPhase ? titled(frame, ownPhase) : (frame.phase ?? '')
  if (typeof prompt === 'string')
    host.callAgent(prompt, options == null ? 'null' : argumentsOf(op, options), stack, phase)
  else host.call(argumentsOf(op, request), stack, phase)
  frame.open?.add(number)
  stillWaiting++
  return new Promise((resolve, reject) => {
    waiting[number] = { frame, stack, resolve, reject }
  })
}

const argumentsOf = (op: string, value: unknown) => encode(value, `The arguments of ${op}()`) ?? 'null'

/** Undefined if the call has been given up. */
function stopWaitingFor(number: number): Waiting | undefined {
  const call = waiting[number]
  if (!call) return undefined
  waiting[number] = undefined
  stillWaiting--
  call.frame.open?.delete(number)
  return call
}

export function resolve(number: number, value: Json): void {
  stopWaitingFor(number)?.resolve(value)
}

export function reject(number: number, message: string): void {
  const call = stopWaitingFor(number)
  call?.reject(Object.assign(new Error(message), { stack: call.stack }))
}

/** Gives up the calls of a nested script that has ended, and of those that it nested. */
export function end(frame: Frame): void {
  frame.ended = true
  if (frame.open?.size) act({ type: 'abandon', calls: [...frame.open] })
  for (const number of frame.open ?? []) stopWaitingFor(number)
  for (const inner of frame.nested) end(inner)
}
