import type { Baton } from '../library/baton.ts'
import { runOf } from '../library/inspect.ts'
import { type Entry, transcriber } from '../library/transcript.ts'

export interface TranscriptPage {
  /** One whose id the reader has takes the place of the one that it has. */
  entries: Entry[]
  /** How many came before these and were left out. */
  earlier: number
  /** Where to read on from: before any call that lacks its result, so that the call is given again with it. */
  after: number
}

export async function transcriptPage(
  baton: Baton,
  task: string,
  { after, last = Number.POSITIVE_INFINITY }: { after: number; last?: number },
): Promise<TranscriptPage> {
  const entriesOf = transcriber()
  const entries = new Map<string, Entry>()
  const openCalls = new Map<string, number>()
  let seq = after
  for await (const event of baton.events(runOf(task), { task, after })) {
    seq = event.seq
    for (const entry of entriesOf(event)) {
      entries.set(entry.id, entry)
      if (entry.type === 'call' && !entry.result) openCalls.set(entry.id, seq - 1)
      else openCalls.delete(entry.id)
    }
  }
  const earlier = Math.max(0, entries.size - last)
  return { entries: [...entries.values()].slice(earlier), earlier, after: Math.min(seq, ...openCalls.values()) }
}
