import { setTimeout as sleep } from 'node:timers/promises'
import type { Limits } from '../kernel/limits.ts'
import type { Reason } from '../kernel/values.ts'
import type { Fault } from './faults.ts'
import { backOff, type Gate } from './gate.ts'
import { requestOnce, type Source } from './request.ts'
import type { Model, ModelRequest, ModelResult, Payer, Reply } from './types.ts'

/** A model that repeats a request until there is a whole reply, or no hope of one. */
export function createModel(source: Source & { window(): number }, gate: Gate, limits: Limits): Model {
  const { name, cost } = source
  /** Effort is a hint, so a model that turns out to refuse it is asked without. */
  let takesEffort = true

  const describe = (fault: Fault, more = '') => `${name}: ${fault.message.replace(/(?<![.!?])$/, '.')} ${more}`.trim()
  const reasonOf = <Code extends string>(code: Code, fault: Fault, more?: string): Reason & { code: Code } => ({
    code,
    message: describe(fault, more),
    ...(fault.diagnostic && { diagnostic: fault.diagnostic }),
  })

  async function generate(request: ModelRequest, payer: Payer): Promise<ModelResult> {
    const began = performance.now()
    /** The faults that may be this request's alone, and the time lost to them, not counting waits at the gate. */
    const own = { failures: 0, empties: 0, ms: 0 }

    for (;;) {
      const effort = takesEffort ? request.effort : undefined
      let sent = began
      const outcome = await throughGate(gate, name, payer, () => {
        sent = performance.now()
        return requestOnce(source, { ...request, effort }, payer)
      })
      if (!('kind' in outcome)) return { reply: outcome }

      const fault = outcome
      switch (fault.kind) {
        case 'passing':
          break
        case 'empty':
          if (++own.empties < limits.emptyReplies) break
          return { failure: reasonOf('empty-reply', fault) }
        case 'effort':
          if (!effort) return { failure: reasonOf('model-error', fault) }
          takesEffort = false
          continue
        case 'setup':
          return payer.pause(reasonOf('infra', fault, `${fault.remedy}, then resume.`))
        default:
          return { failure: reasonOf(fault.kind, fault) }
      }

      const now = performance.now()
      const failingMs = Math.max(own.ms, Math.min(gate.failingForMs, now - began))
      if (failingMs >= limits.outageMs)
        return payer.pause(reasonOf('infra', fault, `It has been failing for ${duration(failingMs)}. Resume later.`))

      // A busy provider holds up every request, so the gate sets the wait and this request adds none of its own.
      const ownWait = fault.kind === 'passing' && fault.busy ? 0 : backOff(++own.failures, limits)
      if (ownWait) own.ms += now - sent + ownWait
      const next = duration(Math.max(gate.shutForMs, ownWait))
      if (gate.hasNews()) payer.say(describe(fault, `Trying again in ${next}.`), 'warning')
      payer.show(`${name} (next try in ${next})`, true)
      await sleep(Math.max(ownWait, Math.min(gate.shutForMs, limits.longestRetryMs)), null, { signal: payer.signal })
      payer.show('thinking')
    }
  }

  return {
    name,
    priced: cost !== undefined,
    generate,
    get contextWindow() {
      return source.window()
    },
  }
}

/**
 * Makes one attempt as soon as the gate allows. `payer.request` may have to wait for a slot, so the gate is first tried
 * from inside that call: a task that waited for a slot while inside the gate could keep out the tasks that hold the slots.
 */
async function throughGate(
  gate: Gate,
  name: string,
  payer: Payer,
  work: () => Promise<Reply | Fault>,
): Promise<Reply | Fault> {
  for (let inside = false; ; inside = true) {
    try {
      const outcome = await payer.request(async () => {
        inside ||= gate.tryEnter()
        return inside && !gate.shutForMs ? work() : undefined
      })
      if (outcome) {
        if (!('kind' in outcome)) gate.succeeded()
        else if (outcome.kind === 'passing') gate.failed(outcome)
        return outcome
      }
    } finally {
      if (inside) gate.leave()
    }
    payer.show(name, true)
    await gate.enter(payer.signal)
    payer.show('thinking')
  }
}

function duration(ms: number): string {
  const seconds = Math.ceil(ms / 1000)
  if (seconds < 120) return `${seconds} s`
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`
}
