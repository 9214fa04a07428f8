import type { RunHandle } from '../library/handle.ts'
import { EXIT, exitCodeOf } from './exit.ts'
import type { StartFlags } from './options.ts'
import { print, printError, printJson } from './output.ts'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/** Stays with a run until it stops: shows its progress, prints its result and sets the exit code. */
export async function attend(handle: RunHandle, { json, detach }: StartFlags): Promise<void> {
  for (const line of [handle.banner, ...handle.warnings]) if (line) printError(line)
  if (detach) return json ? printJson(await handle.status()) : print(handle.id)

  let signalled: number | undefined
  for (const signal of SIGNALS)
    process.once(signal, () => {
      signalled = EXIT[signal]
      void handle.pause()
    })
  const summary = await handle.result
  if (summary.reason) printError(summary.reason.message)
  if (json) printJson(summary)
  else if (summary.result !== null)
    print(typeof summary.result === 'string' ? summary.result : JSON.stringify(summary.result, null, 2))
  process.exitCode = (summary.status === 'paused' && signalled) || exitCodeOf(summary)
}
