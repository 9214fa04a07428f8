import type { ComponentChildren } from 'preact'
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { doingOf, stateOf } from '../../../library/states.ts'
import { isLive, type TaskSummary } from '../../../library/summary.ts'
import type { Entry } from '../../../library/transcript.ts'
import type { TranscriptPage } from '../../transcript.ts'
import { Pending, Section } from '../parts/layout.tsx'
import { Mark } from '../parts/marks.tsx'
import { Output } from '../parts/text.tsx'
import { request, useLoaded } from '../server.ts'
import type { RunView } from '../use-run.ts'
import { EntryView } from './entry.tsx'

const PAGE = 200
const LATEST = 4
const AT_THE_END_PX = 40

type Shown = TranscriptPage & { wanted: number }

/** The last `wanted` entries. While a person reads further up, none is dropped from under them. */
async function caughtUp(task: string, wanted: number, following: boolean, last?: Shown): Promise<Shown> {
  const read = (query: string) => request<TranscriptPage>(`tasks/${task}/transcript?${query}`)
  if (last?.wanted !== wanted) return { ...(await read(`last=${wanted}`)), wanted }
  const { entries: fresh, after } = await read(`after=${last.after}`)
  if (!fresh.length) return { ...last, after }
  const entries = [...new Map([...last.entries, ...fresh].map((entry) => [entry.id, entry])).values()]
  const dropped = following ? Math.max(0, entries.length - wanted) : 0
  return { entries: entries.slice(dropped), earlier: last.earlier + dropped, after, wanted }
}

/** It opens at the end, and stays there as the task goes on unless the person has scrolled away. */
export function Transcript({ run, task }: { run: RunView; task: TaskSummary }) {
  const [wanted, setWanted] = useState(PAGE)
  const box = useRef<HTMLDivElement>(null)
  const following = useRef(true)
  const { value, error } = useLoaded<Shown>(
    (last) => caughtUp(task.id, wanted, following.current, last),
    [run.seq, wanted],
  )
  const isPrinting = task.outputFile !== undefined && isLive(task.status)
  const { value: printed } = useLoaded<string>(
    async () => (isPrinting ? (await request<{ text: string }>(`tasks/${task.id}/output`)).text : ''),
    [isPrinting && run],
  )
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo({ top: box.current.scrollHeight })
  }, [value?.entries, task, printed])

  const state = stateOf(task)
  // A question that is open stands below, with the means to answer it.
  const isOpen = (entry: Entry) =>
    entry.type === 'question' && task.questions?.some(({ key }) => key === entry.question.key)
  const views = useMemo(
    () =>
      value?.entries
        .filter((entry) => !isOpen(entry))
        .map((entry, index, all) => <EntryView key={entry.id} entry={entry} previous={all[index - 1]} state={state} />),
    [value?.entries, state, task.questions?.length],
  )
  if (!value) return <Pending what="the transcript" error={error} />

  function onScroll({ target }: Event) {
    const { scrollHeight, scrollTop, clientHeight } = target as HTMLElement
    following.current = scrollHeight - scrollTop - clientHeight < AT_THE_END_PX
  }
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and so must take the keyboard
    <div class="transcript scroll" role="log" aria-live="off" tabIndex={0} ref={box} onScroll={onScroll}>
      {value.earlier > 0 && (
        <button type="button" onClick={() => setWanted(value.entries.length + PAGE)}>
          Show earlier entries ({value.earlier})
        </button>
      )}
      {views}
      {printed && <Output text={printed} />}
      {isLive(task.status) && state !== 'asking' && (
        <p class="item quiet">
          <Mark state={state} />
          {doingOf(task) || 'working'}
        </p>
      )}
    </div>
  )
}

/** The last few things that a run's root said or did. */
export function Latest({ run, task, link }: { run: RunView; task: TaskSummary; link: ComponentChildren }) {
  const { value } = useLoaded<Shown>((last) => caughtUp(task.id, LATEST, true, last), [run.seq])
  const entries = value?.entries.filter(({ type }) => type !== 'question' && type !== 'phase')
  if (!entries?.length) return null
  return (
    <Section title="Latest" aside={link}>
      <div class="transcript">
        {entries.map((entry) => (
          <EntryView key={entry.id} entry={entry} state={stateOf(task)} />
        ))}
      </div>
    </Section>
  )
}
