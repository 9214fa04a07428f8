import { within } from '../agent/delegation.ts'
import { describeEnding, quote, textOf } from '../agent/inbox.ts'
import type { ToolOutput } from '../agent/tool.ts'
import type { Event } from '../kernel/events.ts'
import type { Task } from '../kernel/task.ts'
import type { Ending, TaskRecord } from '../kernel/task-state.ts'
import { hasEnded } from '../kernel/values.ts'
import type { Bookmark } from './events.ts'
import { standing } from './list.ts'
import { fileOutput, pageOf, textOutput } from './pages.ts'

/** What a task's status line and the note after its page may take. */
const FRAME_CHARS = 600
const SMALLEST_PAGE = 200

interface Request {
  ids: string[]
  wait?: 'any' | 'all'
  timeout_ms?: number
  offset?: number
}

interface Reading {
  text: string
  ending?: Ending
  bookmark: Bookmark
}

/** The status of each task and the next page of its output, after any wait. The pages share one result's room. */
export async function readOutput(reader: Task, request: Request): Promise<ToolOutput> {
  const { ids, offset } = request
  for (const id of ids) reader.own(id, 'descendant')
  await waitFor(reader, request)

  const room = Math.max(SMALLEST_PAGE, Math.floor(reader.run.settings.limits.resultChars / ids.length) - FRAME_CHARS)
  const bookmarks = bookmarksIn(reader.log)
  const readings: Reading[] = []
  for (const id of ids) {
    const reading = await reader.run.tree.use(id, (state) =>
      read(state.record, state.endingFor(), offset ?? bookmarks.get(id), room),
    )
    readings.push(reading)
  }
  return {
    text: readings.map(({ text }) => text).join('\n\n'),
    delivered() {
      reader.write({ type: 'job.read', bookmarks: readings.map(({ bookmark }) => bookmark) })
      for (const { bookmark, ending } of readings) if (ending) reader.collect(bookmark.id, ending)
    },
  }
}

/** A time-out alone is a wait for all. When it passes, the tasks go on. */
async function waitFor(reader: Task, { ids, wait, timeout_ms }: Request): Promise<void> {
  const live = ids.filter((id) => !hasEnded(reader.own(id, 'descendant').status))
  if (!(wait || timeout_ms) || !live.length || (wait === 'any' && live.length < ids.length)) return
  const { foregroundWaitMs } = reader.run.settings.limits
  const endings = live.map((id) => reader.wait(id))
  reader.show('its tasks', true)
  await within<unknown>(
    Math.min(timeout_ms ?? foregroundWaitMs, foregroundWaitMs),
    wait === 'any' ? Promise.race(endings) : Promise.all(endings),
  )
}

const bookmarksIn = (log: readonly Event[]) =>
  new Map(log.flatMap((event) => (event.type === 'job.read' ? event.bookmarks : [])).map((each) => [each.id, each]))

function read(
  record: TaskRecord,
  ending: Ending | undefined,
  from: number | Bookmark | undefined,
  room: number,
): Reading {
  const { id, label, facts } = record
  const file = facts.outputFile ? fileOutput(facts.outputFile) : undefined
  const output = file ?? textOutput(textOf(ending?.outcome.value))
  const source = file ? undefined : ending?.n
  const offset = typeof from === 'number' ? from : from && from.ending === source ? from.offset : 0
  const { text, next } = pageOf(output, offset, room)

  const head = ending
    ? describeEnding(id, label, ending.outcome, '')
    : `Task ${id} (${JSON.stringify(label)}) is ${standing(record)}.`
  const body = text
    ? quote('output', text.replace(/\n$/, ''))
    : output.size > 0 && '[No new output. Offset 0 reads it again.]'
  const whole = file ? `, or search ${facts.outputFile}` : ''
  const more = next < output.size && `[Read to byte ${next} of ${output.size}. Call again for more${whole}.]`
  return { text: [head, body, more].filter(Boolean).join('\n'), ending, bookmark: { id, ending: source, offset: next } }
}
