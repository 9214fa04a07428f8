import type { RunSummary } from '../library/summary.ts'

export const EXIT = { ok: 0, failed: 1, refused: 2, paused: 3, agentsFailed: 4, SIGINT: 130, SIGTERM: 143, SIGHUP: 129 }

export function exitCodeOf({ status, kind, agents }: RunSummary): number {
  if (status === 'completed') return kind === 'workflow' && agents.failed ? EXIT.agentsFailed : EXIT.ok
  return status === 'failed' || status === 'cancelled' ? EXIT.failed : EXIT.paused
}

/** For when the terminal may have gone: Node then aborts, and dumps core, if it exits in the usual way. */
export const dieOf = (signal: NodeJS.Signals): void => void process.removeAllListeners(signal).kill(process.pid, signal)
