import { mostSteps } from '../agent/conclude.ts'
import type { Turn } from '../agent/provider.ts'
import { openRepository } from '../config/repository.ts'
import { Calls, toolsFor } from './bridge/calls.ts'
import { openBridge } from './bridge/index.ts'
import { instructionsFor } from './prompts.ts'
import { Reporter } from './reporter.ts'
import type { SessionState } from './state.ts'
import type { Ending, Exchange, Vendor } from './vendor.ts'

const WATCH_INTERVAL_MS = 100

/** How many replies a vendor may pay for, once it ought to stop, before Baton gives up waiting for the end of a step. */
const LATE_REPLIES = 2

/** Baton stopped the program: `halted` for a pause or a limit of the turn, and `silent` for saying nothing. */
type Stop = { kind: 'halted' } | { kind: 'silent'; message: string }

/**
 * Starts the vendor's program on one message, and watches it until it is gone. Its turn can take hours, so a pause or
 * a spent budget stops it between two steps, where no reply is half paid for and no command half run.
 */
export async function runExchange(
  vendor: Vendor,
  turn: Turn,
  state: SessionState,
  message: Pick<Exchange, 'prompt' | 'model'>,
): Promise<Ending | Stop> {
  const { task, services, place } = turn
  const { limits } = services.settings
  const halting = new AbortController()
  const signal = AbortSignal.any([task.signal, halting.signal])
  let stop: Ending | Stop | undefined
  const halt = (why: Ending | Stop = { kind: 'halted' }) => {
    stop ??= why
    halting.abort()
  }
  const mustPause = () => task.attempt.cutShort || task.run.overBudget(task.id) !== undefined

  let turnWasOver = false
  let lateReplies = 0
  const report = new Reporter(turn, state, signal, {
    betweenSteps() {
      if (mustPause() || isAtLimit(turn, state) || turnWasOver) halt()
      // After a call that ends its turn the vendor gets one more reply, since cutting that off would lose its cost.
      turnWasOver = state.turn.stopped !== undefined
    },
    // While a command that the vendor left running is open, none of its steps appears to end.
    paid() {
      if (mustPause() && ++lateReplies > LATE_REPLIES) halt()
    },
  })

  const { baseTools, served } = await toolsFor(turn)
  const calls = new Calls(turn, state, served, signal)
  const bridge = served.length ? await openBridge(calls) : undefined
  const watch = setInterval(() => {
    if (calls.active) report.alive()
    // A pause also stops the child that the vendor waits for, so that call would never return.
    if (calls.waiting && task.attempt.cutShort) halt()
    if (!report.began && report.silentMs > limits.vendorStartMs)
      halt({ kind: 'trouble', cause: 'start', message: `It opened no session in ${limits.vendorStartMs / 1000} s` })
    if (report.silentMs > limits.vendorSilenceMs)
      halt({ kind: 'silent', message: `said nothing for ${limits.vendorSilenceMs / 1000} s.` })
  }, WATCH_INTERVAL_MS)

  try {
    task.show('thinking')
    const ending = await vendor.converse({
      task,
      services,
      place,
      baseTools,
      report,
      signal,
      ...message,
      ...instructionsFor(turn, served),
      session: state.session,
      trusted: isTrusted(turn),
      bridge: bridge?.endpoint,
    })
    return stop ?? ending
  } finally {
    clearInterval(watch)
    halting.abort()
    report.close()
    bridge?.close()
  }
}

/** The turn has used up its steps, or its tries at a valid result. */
function isAtLimit({ task, services }: Turn, { turn }: SessionState): boolean {
  return turn.steps >= mostSteps(task) || turn.misses > services.settings.limits.schemaCorrections
}

/** Checked before each start, since an agent can write a vendor's config. The user has never seen a worktree's. */
const isTrusted = ({ task, services, place }: Turn): boolean =>
  services.trusted && task.scope.tree === undefined && openRepository(services.home, place.cwd).trusted
