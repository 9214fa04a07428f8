import type { Question } from '../../../kernel/events.ts'
import type { Json } from '../../../kernel/values.ts'
import { isLive, type TaskSummary } from '../../../library/summary.ts'
import { answerText, spelledOut } from '../../../library/words.ts'
import { Action, say } from '../parts/action.tsx'
import { Callout } from '../parts/callout.tsx'
import { Composer } from '../parts/composer.tsx'
import { Few, TaskLink } from '../parts/layout.tsx'
import { route } from '../route.ts'
import { command } from '../server.ts'
import type { RunView } from '../use-run.ts'

export function Questions({ run, tasks }: { run: RunView; tasks: TaskSummary[] }) {
  const open = tasks.flatMap((task) => task.questions?.map((question) => ({ task, question })) ?? [])
  return (
    <Few
      items={open}
      first={3}
      each={(each) => <Asked key={`${each.task.id} ${each.question.key}`} run={run} {...each} />}
    />
  )
}

/** The question is shown whole, and the reply carries its key, so a person agrees to exactly what they saw. */
function Asked({ run, task, question }: { run: RunView; task: TaskSummary; question: Question }) {
  const { key, kind, schema } = question
  const text = spelledOut(question.text)
  const title = (words: string) => (
    <>
      {words}{' '}
      {route.value.task !== task.id && (
        <small>
          <TaskLink task={task} />
        </small>
      )}
    </>
  )
  async function reply(verb: string, value?: Json) {
    await command(`tasks/${task.id}/${verb}`, { key, value })
    if (!isLive(run.status)) say('Stored. Resume the run to go on.')
  }

  if (kind === 'approval') {
    const [why, ...lines] = text.split('\n')
    const actions = (
      <>
        <Action act={() => reply('deny')}>Deny</Action>
        <Action act={() => reply('approve')} primary>
          Approve
        </Action>
      </>
    )
    return (
      <Callout state="asking" title={title('Your approval is needed')} actions={actions}>
        <p>{why}</p>
        <pre class="output whole">{lines.join('\n')}</pre>
      </Callout>
    )
  }

  const choices = Array.isArray(schema?.enum) ? schema.enum : schema?.type === 'boolean' ? [true, false] : undefined
  const form = schema && schema.type !== 'string' ? `JSON that fits ${JSON.stringify(schema)}` : undefined
  return (
    <Callout state="asking" title={title('Your answer is needed')}>
      <p>{text}</p>
      {choices ? (
        <div class="buttons">
          {choices.map((choice) => (
            <Action key={JSON.stringify(choice)} act={() => reply('answer', choice)}>
              {answerText(choice)}
            </Action>
          ))}
        </div>
      ) : (
        <Composer label="Your answer" verb="Answer" hint={form} submit={(value) => reply('answer', value)} />
      )}
    </Callout>
  )
}
