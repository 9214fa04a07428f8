import type { Turn } from '../agent/provider.ts'
import { openRepository } from '../config/repository.ts'
import { Calls, toolsFor } from './bridge/calls.ts'
import { openBridge } from './bridge/index.ts'
import type { Memory } from './memory.ts'
import { instructionsFor } from './prompts.ts'
import { Reporter } from './reporter.ts'
import type { Ending, Job, Vendor } from './vendor.ts'

const WATCH_INTERVAL_MS = 100

/** Baton stopped it, to pause or because the turn is at a limit; or for saying nothing. */
type Stop = { kind: 'halted' } | { kind: 'silent'; message: string }

/**
 * Starts the vendor's program on one message, and watches it until it is gone. Its turn can take hours, so a pause or
 * a spent budget stops it between two steps, where no reply is half paid for and no command half run.
 */
export async function exchange(
  vendor: Vendor,
  turn: Turn,
  memory: Memory,
  message: Pick<Job, 'prompt' | 'model'>,
): Promise<Ending | Stop> {
  const { task, services, place } = turn
  const { maxSteps, limits } = services.settings
  const halting = new AbortController()
  const signal = AbortSignal.any([task.signal, halting.signal])
  let stop: Ending | Stop | undefined
  const halt = (why: Ending | Stop = { kind: 'halted' }) => {
    stop ??= why
    halting.abort()
  }
  const mustWait = () => task.attempt.cutShort || task.run.overBudget(task.id) !== undefined

  let wasOver = false
  let lateReplies = 0
  const report = new Reporter(turn, memory, signal, {
    stepped() {
      const { steps, misses, stopped } = memory.turn
      const spent = steps >= Math.min(maxSteps, task.spec.maxSteps ?? maxSteps) || misses > limits.schemaCorrections
      if (mustWait() || spent || wasOver) halt()
      // It is left one reply to close with: cutting that request off would lose its cost.
      wasOver = stopped !== undefined
    },
    // A command that it left running can hide the ends of its steps.
    paid() {
      if (mustWait() && ++lateReplies > 2) halt()
    },
  })

  const { baseTools, served } = await toolsFor(turn)
  const calls = new Calls(turn, memory, served, signal)
  const bridge = served.length ? await openBridge(calls) : undefined
  const watch = setInterval(() => {
    if (calls.active) report.alive()
    // What it waits for in Baton's tools has been paused too, and would never come.
    if (calls.waiting && task.attempt.cutShort) halt()
    if (!report.began && report.silentMs > limits.vendorStartMs)
      halt({ kind: 'trouble', cause: 'start', message: `It opened no session in ${limits.vendorStartMs / 1000} s` })
    if (report.silentMs > limits.vendorSilenceMs)
      halt({ kind: 'silent', message: `said nothing for ${limits.vendorSilenceMs / 1000} s.` })
  }, WATCH_INTERVAL_MS)

  try {
    const trusted = isTrusted(turn)
    const names = served.map(({ name }) => name)
    const instructions = instructionsFor(turn, names)
    const job = { task, services, place, session: memory.session, trusted, baseTools, report, signal }
    task.show('thinking')
    const ending = await vendor.converse({ ...job, ...instructions, ...message, bridge: bridge?.endpoint })
    return stop ?? ending
  } finally {
    clearInterval(watch)
    halting.abort()
    report.close()
    await bridge?.close()
  }
}

/** Asked before each start, since an agent can write a vendor's config. Nobody has looked at a private copy's. */
const isTrusted = ({ task, services, place }: Turn): boolean =>
  services.trusted && task.scope.tree === undefined && openRepository(services.home, place.cwd).trusted
