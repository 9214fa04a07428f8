import type { Event } from '../kernel/events.ts'
import type { RunHandle } from '../library/handle.ts'
import type { RunStatus } from '../library/summary.ts'
import { EXIT, exitCodeOf } from './exit.ts'
import { openBaton } from './library.ts'
import { runOptions, type StartFlags } from './options.ts'
import { print, printJson } from './output.ts'
import { optimiseLess } from './tuning.ts'
import { repeat } from './view/follow.ts'
import { dim, type Line, rowsOf, surfaceOf, toned } from './view/line.ts'
import { isNews, NEWS, plainDisplay } from './view/progress.ts'
import { advise, closing, resultText } from './view/summary.ts'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

export const opening = ({ banner, warnings }: RunHandle): Line[] => [
  ...(banner ? [[dim(banner)]] : []),
  ...warnings.flatMap(rowsOf).map((row) => [toned('yellow', row)]),
]

/** Waits until a run has ended or stopped, and sets the exit code. Meanwhile a signal pauses it, and a second kills. */
export async function outcomeOf(handle: RunHandle): Promise<RunStatus> {
  let signalled: number | undefined
  for (const signal of SIGNALS)
    process.once(signal, () => {
      signalled = EXIT[signal]
      void handle.pause()
    })
  // A window that closes hangs up twice, once through the shell.
  process.on('SIGHUP', () => {})
  const summary = await handle.result
  process.exitCode = (summary.status === 'paused' && signalled) || exitCodeOf(summary)
  // If the store has failed, the result says so and there is no more to be had from it.
  const { tasks } = await handle.status().catch(() => ({ tasks: [] }))
  return { ...summary, tasks }
}

/** Stays with a run until it stops: shows its progress, asks its questions, prints its result and sets the exit code. */
export async function attend(handle: RunHandle, flags: StartFlags): Promise<void> {
  const surface = surfaceOf(process.stderr)
  surface.write(opening(handle))
  if (flags.detach) {
    surface.write([advise('To follow it', `baton status ${handle.id} --watch`)])
    return flags.json ? printJson(await handle.status()) : print(handle.id)
  }

  // Before anything is awaited, so that no event and no signal is missed.
  const news: Event[] = []
  handle.subscribe((event) => 'seq' in event && isNews(event, handle.id) && news.push(event), NEWS)
  const outcome = outcomeOf(handle)

  const { attended } = runOptions(flags)
  const display = surface.redraws
    ? (await import('./view/live.ts')).liveDisplay(process.stderr, surface, attended)
    : plainDisplay(surface)
  const asker = attended ? (await import('./view/ask.ts')).createAsker(openBaton(), display, surface) : undefined
  const stop = repeat(display.everyMs, async () => {
    if (!news.length && !display.animated && !asker) return
    // Taken first, so that the status knows every task that they name.
    const latest = news.splice(0)
    const run = await handle.status()
    display.show(run, latest)
    asker?.notice(run)
  })

  const run = await outcome
  await stop()
  await asker?.close()
  // The closing words put the questions that are still open.
  const lastNews = news.filter(({ type }) => type !== 'asked')
  display.close(run, lastNews)
  if (flags.json) printJson(await handle.result)
  else if (run.result !== null) print(resultText(run))
  surface.write([...(surface.redraws && run.result !== null ? [[]] : []), ...closing(run, surface.width)])
}

/** For a run that may have a script, whose interpreter costs more to optimise than it saves. */
export function attendScript(handle: RunHandle, flags: StartFlags): Promise<void> {
  optimiseLess()
  return attend(handle, flags)
}
