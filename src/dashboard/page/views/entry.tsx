import { useState } from 'preact/hooks'
import type { Source } from '../../../kernel/events.ts'
import type { Json, Outcome } from '../../../kernel/values.ts'
import type { State } from '../../../library/states.ts'
import type { Entry } from '../../../library/transcript.ts'
import { answerText, excerpt, spelledOut, valueText } from '../../../library/words.ts'
import { wordFor } from '../model/states.ts'
import { Icon, Mark } from '../parts/marks.tsx'
import { Markdown, Output } from '../parts/text.tsx'
import { hrefOfTask } from '../route.ts'

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' })

const nameOf = (source: Source) =>
  'task' in source ? (
    <a href={hrefOfTask(source.task)}>Its {source.from}</a>
  ) : source.from === 'person' ? (
    'You'
  ) : (
    'Baton'
  )

/** `state` is the task's, and so that of a call with no result yet. */
export function EntryView({ entry, previous, state }: { entry: Entry; previous?: Entry; state: State }) {
  const time = <time>{TIME.format(entry.at)}</time>
  switch (entry.type) {
    case 'message':
      return (
        <div class="message">
          <header>
            {nameOf(entry.source)} {time}
          </header>
          <Output text={entry.text} tone="spoken" />
        </div>
      )
    case 'reply':
      return <Markdown text={entry.text} />
    case 'reasoning':
      return (
        <details class="call">
          <summary>
            <Icon name="chevron" />
            <span class="words quiet">Reasoning</span>
          </summary>
          <Output text={entry.text} tone="spoken" />
        </details>
      )
    case 'call':
      return <Call call={entry} state={state} />
    case 'note':
      return <Output text={entry.text} tone={`spoken note ${entry.level}`} />
    case 'phase':
      return (
        <h3 class="phase">
          {entry.title} {time}
        </h3>
      )
    case 'question':
      return (
        <div class="item">
          <Mark state="asking" />
          <p>{spelledOut(entry.question.text)}</p>
        </div>
      )
    case 'answer':
      return (
        <div class="message">
          <header>You {time}</header>
          <Output text={answerText(entry.value)} tone="spoken" />
        </div>
      )
    case 'notice': {
      const { task, label, outcome } = entry.child
      return (
        <div class="item">
          <Mark state={outcome.status} />
          <p>
            <a href={hrefOfTask(task)}>{label}</a> {outcome.status}.
            <span class="quiet">
              {' '}
              {excerpt('reason' in outcome ? outcome.reason.message : valueText(outcome.value), 160)}
            </span>
          </p>
        </div>
      )
    }
    case 'ending':
      return (
        <Ending outcome={entry.outcome} said={previous?.type === 'reply' ? previous.text : undefined} at={entry.at} />
      )
  }
}

/** An agent's value is its last reply, which is not shown twice. */
const Ending = ({ outcome, said, at }: { outcome: Outcome; said?: string; at: number }) => (
  <div class="item ending">
    <Mark state={outcome.status} />
    <div>
      <b>{wordFor(outcome.status)}</b> <time>{TIME.format(at)}</time>
      {'reason' in outcome && <Output text={outcome.reason.message} tone="spoken" />}
      {outcome.value !== said && valueText(outcome.value) && <Output text={valueText(outcome.value)} />}
    </div>
  </div>
)

/** Its input and result are drawn only once it is opened, as one that failed is from the start. */
function Call({ call: { tool, subject, input, result }, state }: { call: Entry<'call'>; state: State }) {
  const [chosen, choose] = useState<boolean>()
  const open = chosen ?? Boolean(result?.error)
  return (
    <details class="call" open={open} onToggle={(event) => choose(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <b>{tool}</b>
        <code class="words">{excerpt(subject)}</code>
        {result ? result.error && <Mark state="failed" /> : <Mark state={state} />}
      </summary>
      {open && <Input input={input} subject={subject} />}
      {open && result && <Output text={result.text} tone={result.error && 'failed'} />}
    </details>
  )
}

const EDIT_TONES: Record<string, string> = { old_text: 'removed', new_text: 'added' }
const FITS_THE_SUMMARY = /^.{0,60}$/

function Input({ input, subject }: { input: Json; subject: string }) {
  const fields = Object.entries(input && typeof input === 'object' ? input : { input })
  return (
    <dl class="input">
      {fields
        .filter(([, value]) => value !== subject || !FITS_THE_SUMMARY.test(subject))
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <Output text={valueText(value)} tone={EDIT_TONES[name]} />
            </dd>
          </div>
        ))}
    </dl>
  )
}
