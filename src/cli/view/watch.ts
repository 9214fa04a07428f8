import type { Event } from '../../kernel/events.ts'
import type { Baton } from '../../library/baton.ts'
import { isLive } from '../../library/summary.ts'
import type { InspectFlags } from '../commands/inspect.ts'
import { printJson, readerGone } from '../output.ts'
import { repeat } from './follow.ts'
import { surfaceOf } from './line.ts'
import { liveDisplay } from './live.ts'
import { isNews, plainDisplay } from './progress.ts'

const JSON_EVERY_MS = 1000

/** Shows a run that another process is working on, until it ends or stops. */
export async function watch(baton: Baton, id: string, { json }: InspectFlags): Promise<void> {
  if (!isLive((await baton.summary(id)).status)) return
  const signal = readerGone()
  const surface = surfaceOf(process.stdout)
  const during = async (work: Promise<unknown>, everyMs: number, look: () => Promise<void>) => {
    await look()
    await work.finally(repeat(everyMs, look))
  }

  if (json) {
    let printed: number | undefined
    // Without the tasks, or the output would grow with the square of the run.
    return during(baton.wait(id, signal), JSON_EVERY_MS, async () => {
      const run = await baton.summary(id)
      if (run.updatedAt !== printed) printJson(run)
      printed = run.updatedAt
    })
  }

  const display = surface.redraws ? liveDisplay(process.stdout, surface, false) : plainDisplay(surface)
  // The tree only counts most tasks, while plain lines name each one.
  const look = () => baton.status(id, { condensed: display.animated })
  const news: Event[] = []
  const gather = async () => {
    for await (const event of baton.events(id, { follow: true, signal })) if (isNews(event, id)) news.push(event)
  }
  await during(display.animated ? baton.wait(id, signal) : gather(), display.everyMs, async () => {
    // Taken first, so that the status knows every task that they name.
    const latest = news.splice(0)
    if (latest.length || display.animated) display.show(await look(), latest)
  })
  display.close(await look(), news)
}
