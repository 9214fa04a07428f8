import { hasEnded } from '../../kernel/values.ts'
import type { Baton } from '../../library/baton.ts'
import { runOf } from '../../library/inspect.ts'
import { outputReader } from '../../library/job-output.ts'
import { type Entry, transcriber } from '../../library/transcript.ts'
import type { InspectFlags } from '../commands/inspect.ts'
import { printJson, readerGone } from '../output.ts'
import { entryLines, inReadingOrder } from './entries.ts'
import { repeat } from './follow.ts'
import { dim, type Line, rowsOf, type Surface, surfaceOf } from './line.ts'
import { advise, reasonLines } from './summary.ts'

/** Room for the dot and the number that a task's id adds to its run's. */
const ORDINAL_WIDTH = 5
const OUTPUT_EVERY_MS = 100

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
  const [task] = (await baton.status(runOf(id), { tasks: [id] })).tasks
  const job = !all && task && !hasEnded(task.status) ? jobOutput(surface) : undefined
  for await (const event of events) {
    const order = orders.get(event.task) ?? inReadingOrder()
    orders.set(event.task, order)
    const streamed = event.type === 'ended' && (await job?.finish())
    const shown = streamed ? { ...event, outcome: { ...event.outcome, value: null } } : event
    surface.write(transcribe(shown).flatMap(order).flatMap(linesOf))
    const file = event.type === 'noted' && event.facts.outputFile
    if (file) job?.start(file)
  }
  await job?.finish()

  const run = await baton.summary(runOf(id))
  const stopped = run.status === 'paused' || run.status === 'interrupted'
  const elsewhere = !all && id === run.run && run.kind !== 'agent' && run.agents.total > 0
  surfaceOf(process.stderr).write([
    ...(stopped ? reasonLines(run) : []),
    ...(elsewhere ? [advise('To see its agents too', `baton logs ${id} --all`)] : []),
  ])
}

/** Shows a job's output as it is written. `finish` shows the rest, and tells whether there was any. */
function jobOutput(surface: Surface) {
  let read: ReturnType<typeof outputReader> | undefined
  let stop: (() => Promise<void>) | undefined
  let shown = false
  function show(last: boolean): void {
    for (const text of read?.(last) ?? []) {
      surface.write(rowsOf(text).map((row) => [dim('           │ '), row]))
      shown = true
    }
  }
  return {
    start(file: string): void {
      read = outputReader(file)
      stop = repeat(OUTPUT_EVERY_MS, async () => show(false))
    },
    async finish(): Promise<boolean> {
      await stop?.()
      show(true)
      return shown
    },
  }
}
