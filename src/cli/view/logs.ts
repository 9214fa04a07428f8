import type { Baton } from '../../library/baton.ts'
import { runOf } from '../../library/inspect.ts'
import { type Entry, transcriber } from '../../library/transcript.ts'
import type { InspectFlags } from '../commands/inspect.ts'
import { printJson, readerGone } from '../output.ts'
import { entryLines, inReadingOrder } from './entries.ts'
import { dim, type Line, surfaceOf } from './line.ts'
import { advise, reasonLines } from './summary.ts'

/** Room for the dot and the number that a task's id adds to its run's. */
const ORDINAL_WIDTH = 5

export async function showLogs(baton: Baton, id: string, { all, follow, full, json }: InspectFlags): Promise<void> {
  const events = baton.events(runOf(id), {
    task: all && id === runOf(id) ? undefined : id,
    follow,
    signal: readerGone(),
  })
  if (json) {
    for await (const event of events) printJson(event)
    return
  }

  const surface = surfaceOf(process.stdout)
  const transcribe = transcriber()
  const orders = new Map<string, (entry: Entry) => Entry[]>()
  function linesOf(entry: Entry): Line[] {
    const time = new Date(entry.at).toTimeString().slice(0, 8)
    const margin = all ? `${time} ${entry.task.padEnd(runOf(id).length + ORDINAL_WIDTH)} ` : `${time} `
    // Each line keeps its task, so that one task can be picked out again with grep.
    const later = margin.replace(time, ' '.repeat(time.length))
    const lines = entryLines(entry, { width: surface.width - margin.length, full })
    return lines.map((line, index) => [dim(index ? later : margin), ...line])
  }
  for await (const event of events) {
    const order = orders.get(event.task) ?? inReadingOrder()
    orders.set(event.task, order)
    surface.write(transcribe(event).flatMap(order).flatMap(linesOf))
  }

  const run = await baton.summary(runOf(id))
  const stopped = run.status === 'paused' || run.status === 'interrupted'
  const elsewhere = !all && id === run.run && run.kind !== 'agent' && run.agents.total > 0
  surfaceOf(process.stderr).write([
    ...(stopped ? reasonLines(run) : []),
    ...(elsewhere ? [advise('To see its agents too', `baton logs ${id} --all`)] : []),
  ])
}
