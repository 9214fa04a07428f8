import type { Json } from '../../../kernel/values.ts'
import { plural, valueText, verdictOf } from '../../../library/words.ts'
import { hasChanges } from '../model/states.ts'
import { Section } from '../parts/layout.tsx'
import { Markdown, Output } from '../parts/text.tsx'
import { hrefOfTask } from '../route.ts'
import type { RunView } from '../use-run.ts'
import { Attention } from './attention.tsx'
import { Charts } from './charts.tsx'
import { Goal } from './goal.tsx'
import { Latest } from './transcript.tsx'

export function Overview({ run }: { run: RunView }) {
  const { run: id, kind, tasks, result } = run
  const goal = tasks.findLast((task) => task.goal && (task.id === id || (kind === 'agent' && task.parent === id)))
  const [root] = tasks
  const changed = tasks.filter(hasChanges).length
  const log = <a href={hrefOfTask(id)}>{kind === 'agent' ? 'Transcript' : 'Log'}</a>
  return (
    <div class="overview scroll">
      <Attention run={run} />
      {result !== null && (
        <Section title="Result" aside={log}>
          <Value value={verdictOf(run)?.summary ?? result} />
        </Section>
      )}
      {goal && <Goal key={goal.id} task={goal} />}
      <Charts run={run} />
      {root && result === null && kind !== 'goal' && <Latest run={run} task={root} link={log} />}
      {(changed > 0 || run.cluster) && (
        <Section title="Changes" aside={<a href={hrefOfTask(id, 'changes')}>Review and apply</a>}>
          <p class="quiet">
            {run.cluster
              ? 'It works on a copy of the workspace.'
              : `${plural(changed, 'task')} changed files in a worktree.`}
          </p>
        </Section>
      )}
    </div>
  )
}

const Value = ({ value }: { value: Json }) =>
  typeof value === 'string' ? <Markdown text={value} /> : <Output text={valueText(value)} />
