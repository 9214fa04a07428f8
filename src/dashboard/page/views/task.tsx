import { hasEnded, tokensOf } from '../../../kernel/values.ts'
import { stateOf } from '../../../library/states.ts'
import { isLive, type TaskSummary } from '../../../library/summary.ts'
import { compact, dollars, duration, excerpt } from '../../../library/words.ts'
import { timeOf } from '../model/clock.ts'
import { hasChanges } from '../model/states.ts'
import { Action, say } from '../parts/action.tsx'
import { Composer } from '../parts/composer.tsx'
import { Icon, Pill } from '../parts/marks.tsx'
import { hrefOfTask, route } from '../route.ts'
import { command } from '../server.ts'
import type { RunView } from '../use-run.ts'
import { Changes } from './changes.tsx'
import { Goal } from './goal.tsx'
import { Questions } from './question.tsx'
import { Halt } from './resume.tsx'
import { Transcript } from './transcript.tsx'

export function TaskPane({ run, task }: { run: RunView; task: TaskSummary }) {
  const { id, kind, label, status, usage, parent } = task
  const converses = kind === 'agent' || kind === 'goal'
  const tabs = Object.entries({
    goal: task.goal && 'Goal',
    transcript: kind === 'agent' ? 'Transcript' : 'Log',
    changes: (task.worktree || (!parent && (run.cluster || run.tasks.some(hasChanges)))) && 'Changes',
  }).filter(([, title]) => title)
  const [tab] = tabs.find(([name]) => name === route.value.tab) ?? tabs[0] ?? []
  const ms = timeOf(run.clock, task)

  async function send(text: string) {
    await command(`tasks/${id}/send`, { text })
    if (!isLive(run.status)) say('Stored. It is read when the run is resumed.')
  }

  return (
    <section class="task" aria-label={`Task ${id}`}>
      <header>
        <div class="title">
          <a href={hrefOfTask()} class="plain" aria-label="Back to the overview" title="Overview (Esc)">
            <Icon name="back" />
          </a>
          <h2>{label}</h2>
          <Pill state={stateOf(task)} />
          <div class="buttons">
            {converses && isLive(status) && task.startedAt && (
              <Action act={() => command(`tasks/${id}/interrupt`)}>Interrupt</Action>
            )}
            {parent && !hasEnded(status) && (
              <Action
                act={() => command(`tasks/${id}/cancel`)}
                warning={`Cancel ${id} and every task under it? The rest of the run goes on.`}
              >
                Cancel task
              </Action>
            )}
          </div>
        </div>
        <p class="facts">
          <span>{id}</span>
          <span>{task.goalRole ?? kind}</span>
          {task.phase && <span>{excerpt(task.phase, 40)}</span>}
          {tokensOf(usage) > 0 && <span>{compact(tokensOf(usage))} tokens</span>}
          {usage.costUsd !== null && <span>{dollars(usage.costUsd)}</span>}
          {ms !== undefined && <span>{duration(ms)}</span>}
        </p>
        <nav class="tabs" aria-label="Views of the task">
          {tabs.map(([name, title]) => (
            <a key={name} href={hrefOfTask(id, name)} aria-current={name === tab && 'page'}>
              {title}
            </a>
          ))}
        </nav>
      </header>
      {tab === 'goal' && (
        <div class="overview scroll">
          <Goal task={task} />
        </div>
      )}
      {tab === 'transcript' && <Transcript run={run} task={task} />}
      {tab === 'changes' && <Changes run={run} task={task} />}
      <footer hidden={tab === 'changes'}>
        <Questions run={run} tasks={[task]} />
        {!hasEnded(status) && <Halt run={run} />}
        {converses && <Composer label={`Message this ${kind}`} verb="Send" submit={send} />}
      </footer>
    </section>
  )
}
