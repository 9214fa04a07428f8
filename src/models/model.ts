import { setTimeout as sleep } from 'node:timers/promises'
import type { LanguageModelV4CallOptions } from '@ai-sdk/provider'
import type { Limits } from '../kernel/limits.ts'
import { NO_USAGE, type Reason, tokensOf } from '../kernel/values.ts'
import type { Facts } from './catalogue.ts'
import { type Fault, faultOf } from './faults.ts'
import { backOff, type Gate } from './gate.ts'
import type { Endpoint, Send } from './providers.ts'
import { replyOf } from './reply.ts'
import { functionTool } from './schema.ts'
import { receive } from './stream.ts'
import type { Model, ModelRequest, ModelResult, Payer, Reply } from './types.ts'
import { usageOf } from './usage.ts'

/** Each one is paid for, and a model that has nothing to say is no outage. */
const EMPTY_REPLIES = 6

export interface Source {
  provider: string
  send: Send
  /** Unknown for a caller's own model object. */
  endpoint?: Endpoint
}

interface Parts extends Source, Facts {
  name: string
  contextWindow: number
  gate: Gate
  limits: Limits
}

export function createModel({
  name,
  contextWindow,
  maxOutputTokens,
  cost,
  send,
  endpoint,
  gate,
  limits,
}: Parts): Model {
  /** Effort is a hint, so a model that turns out to refuse it is asked without. */
  let takesEffort = true

  const callOf = ({ system, messages, tools, effort }: ModelRequest): LanguageModelV4CallOptions => ({
    prompt: system ? [{ role: 'system', content: system }, ...messages] : [...messages],
    tools: tools.length ? tools.map(functionTool) : undefined,
    reasoning: takesEffort ? effort : undefined,
    maxOutputTokens,
  })

  /** One request, paid for and reported to the gate. */
  async function attempt(request: ModelRequest, payer: Payer): Promise<Reply | Fault> {
    const call = { ...callOf(request), abortSignal: payer.signal }
    const received = await receive(send, call, (text) => payer.stream(text))
    const usage = usageOf(received, request, cost)
    if (usage) payer.spend(usage, name)
    payer.signal.throwIfAborted()

    const outcome = received.error
      ? faultOf(received.error, endpoint)
      : replyOf(received, request, tokensOf(usage ?? NO_USAGE))
    if (!('kind' in outcome)) gate.succeeded()
    else if (outcome.kind === 'passing') gate.failed(outcome)
    if ('kind' in outcome && received.written) payer.stream('', true)
    return 'kind' in outcome && outcome.kind === 'effort' && !call.reasoning
      ? { ...outcome, kind: 'model-error' }
      : outcome
  }

  /**
   * An attempt, as soon as the gate allows. The payer comes first, since it may have to wait for a slot: a task that
   * did so from inside the gate could keep out the very tasks that hold the slots.
   */
  async function throughGate(request: ModelRequest, payer: Payer): Promise<Reply | Fault> {
    for (let inside = false; ; inside = true) {
      try {
        const outcome = await payer.request(async () => {
          inside ||= gate.tryEnter()
          return inside && !gate.shutForMs ? attempt(request, payer) : undefined
        })
        if (outcome) return outcome
      } finally {
        if (inside) gate.leave()
      }
      payer.show(`Waiting for ${name}`, true)
      await gate.enter(payer.signal)
      payer.show(`Asking ${name}`)
    }
  }

  const reasonOf = (code: string, fault: Fault, more = ''): Reason => ({
    code,
    message: `${name}: ${fault.message.replace(/(?<![.!?])$/, '.')} ${more}`.trim(),
    ...(fault.diagnostic && { diagnostic: fault.diagnostic }),
  })

  async function generate(request: ModelRequest, payer: Payer): Promise<ModelResult> {
    const pause = (fault: Fault, remedy: string) => payer.pause({ ...reasonOf('infra', fault, remedy), code: 'infra' })
    let failures = 0
    let empties = 0
    let failingSince: number | undefined

    for (;;) {
      const fault = await throughGate(request, payer)
      if (!('kind' in fault)) return { reply: fault }
      switch (fault.kind) {
        case 'effort':
          takesEffort = false
          continue
        case 'setup':
          return pause(fault, `${fault.remedy}, then resume.`)
        case 'empty':
          if (++empties < EMPTY_REPLIES) break
          return { failure: reasonOf('model-error', fault, `It was asked ${empties} times.`) }
        case 'passing':
          break
        default:
          return { failure: reasonOf(fault.kind, fault) }
      }

      // A busy provider is everybody's trouble, and the gate times it. Any other fault may be this request's alone.
      const busy = fault.kind === 'passing' && fault.busy
      failingSince = busy ? undefined : (failingSince ?? performance.now())
      const failingForMs = Math.max(gate.failingForMs, failingSince ? performance.now() - failingSince : 0)
      if (failingForMs >= limits.outageMs)
        return pause(fault, `It has been failing for ${duration(failingForMs)}. Resume when it is back.`)
      const wait = Math.max(gate.shutForMs, busy ? 0 : backOff(++failures, limits))
      payer.show(reasonOf('', fault, `Trying again in ${duration(wait)}.`).message, true)
      await sleep(Math.min(wait, limits.longestRetryMs), undefined, { signal: payer.signal })
      payer.show(`Asking ${name}`)
    }
  }

  return { name, contextWindow, priced: cost !== undefined, generate }
}

function duration(ms: number): string {
  const seconds = Math.ceil(ms / 1000)
  if (seconds < 120) return `${seconds} s`
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`
}
