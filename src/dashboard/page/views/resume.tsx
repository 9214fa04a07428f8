import { tokensOf } from '../../../kernel/values.ts'
import type { Announcement } from '../../../library/handle.ts'
import { withoutCommand, wordFor } from '../model/states.ts'
import { say, useAction } from '../parts/action.tsx'
import { Callout } from '../parts/callout.tsx'
import { command } from '../server.ts'
import type { RunView } from '../use-run.ts'

export async function resume({ run }: RunView, options: object): Promise<void> {
  const { banner, warnings } = await command<Announcement>(`runs/${run}/resume`, options)
  say([banner, ...warnings].join('\n'))
}

/** The budgets that are used up, each with twice what was spent as its suggestion. */
function spentBudgets({ budget, usage, liveMs }: RunView) {
  const [usd, tokens] = [usage.costUsd ?? 0, tokensOf(usage)]
  return [
    {
      name: 'budgetUsd',
      title: 'New budget in dollars',
      left: budget.usd && budget.usd - usd,
      twice: `${Math.ceil(usd * 2)}`,
    },
    {
      name: 'budgetTokens',
      title: 'New budget in tokens',
      left: budget.tokens && budget.tokens - tokens,
      twice: `${Math.ceil(tokens / 500)}k`,
    },
    {
      name: 'budgetTime',
      title: 'New budget of time',
      left: budget.timeMs && budget.timeMs - liveMs,
      twice: `${Math.ceil(liveMs / 30_000)}m`,
    },
  ].filter(({ left }) => left !== null && left <= 0)
}

/** Why a run has stopped or failed and, if it can go on, the way to that. */
export function Halt({ run }: { run: RunView }) {
  const { status, reason, questions } = run
  const [busy, perform] = useAction()
  if (status === 'failed')
    return (
      <Callout state="failed" title="The run failed">
        {reason?.message}
      </Callout>
    )
  if (status === 'waiting' && reason)
    return (
      <Callout state="waiting" title="Waiting">
        {reason.message}
      </Callout>
    )
  // An open question is shown in place of the pause, since resuming without an answer would only pause again.
  if ((status !== 'paused' && status !== 'interrupted') || (questions && reason?.code === 'needs-input')) return null

  function onSubmit(event: SubmitEvent) {
    event.preventDefault()
    const budgets = Object.fromEntries(new FormData(event.target as HTMLFormElement))
    void perform(() => resume(run, budgets))
  }
  const form = (
    <form class="buttons" onSubmit={onSubmit}>
      {spentBudgets(run).map(({ name, title, twice }) => (
        <label key={name + twice} class="field">
          {title}
          <input name={name} defaultValue={twice} size={6} required autocomplete="off" />
        </label>
      ))}
      <button type="submit" class="primary" aria-busy={busy}>
        Resume
      </button>
    </form>
  )
  const answered = reason?.code === 'needs-input'
  return (
    <Callout state={status} title={answered ? 'Answered' : wordFor(status)} actions={form}>
      {!answered && <p>{withoutCommand(reason?.message ?? '')}</p>}
      <p class="quiet">What is finished is kept, and is not paid for again.</p>
    </Callout>
  )
}
