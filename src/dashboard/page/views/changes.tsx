import { useMemo, useState } from 'preact/hooks'
import { hasEnded } from '../../../kernel/values.ts'
import type { TaskSummary } from '../../../library/summary.ts'
import { excerpt, plural, spelledOut } from '../../../library/words.ts'
import type { Applied, TaskDiff } from '../../../library/worktrees.ts'
import { linesOf, type PatchLine } from '../model/patch.ts'
import { Action, say } from '../parts/action.tsx'
import { Callout } from '../parts/callout.tsx'
import { Empty, Few, Pending } from '../parts/layout.tsx'
import { Windowed } from '../parts/windowed.tsx'
import { hrefOfTask } from '../route.ts'
import { command, request, useLoaded } from '../server.ts'
import type { RunView } from '../use-run.ts'

const LINE_CHARS = 2000
const SIGNS: Partial<Record<PatchLine['kind'], string>> = { added: '+', removed: '−' }

/** A task's own worktree or, for a root without one, all that are ready to apply. Git is asked only on a change. */
export function Changes({ run, task }: { run: RunView; task: TaskSummary }) {
  const [asked, setAsked] = useState(0)
  const [left, setLeft] = useState<Applied[]>([])
  const { value: diff, error } = useLoaded(() => request<TaskDiff>(`tasks/${task.id}/diff`), [task.status, asked])
  const lines = useMemo(() => linesOf(diff?.patch ?? ''), [diff?.patch])
  if (!diff) return <Pending what="the changes" error={error} />

  const count = (kind: PatchLine['kind']) => lines.filter((line) => line.kind === kind).length
  const all = !diff.worktrees.some((each) => each.task === task.id)
  const applied = diff.worktrees.every((each) => each.applied)
  async function apply() {
    const results = await command<Applied[]>(`tasks/${task.id}/apply`, { all })
    const files = results.flatMap((each) => (each.status === 'applied' ? each.changes : []))
    setLeft(results.filter((each) => 'message' in each))
    say(`${plural(files.length, 'file')} changed in ${run.cwd}.`)
  }

  return (
    <div class="changes">
      <div class="bar">
        <span>
          {plural(count('file'), 'file')}
          {all && ` from ${plural(diff.worktrees.length, 'task')}`} <ins>+{count('added')}</ins>{' '}
          <del>−{count('removed')}</del>
        </span>
        <div class="buttons">
          {!hasEnded(task.status) && (
            <button type="button" onClick={() => setAsked(asked + 1)}>
              Refresh
            </button>
          )}
          {lines.length > 0 && applied && <span class="quiet">Applied to the workspace</span>}
          {lines.length > 0 && !applied && (all || hasEnded(task.status)) && (
            <Action act={apply} primary>
              {all ? 'Apply all' : 'Apply'}
            </Action>
          )}
        </div>
      </div>
      {left.length > 0 && (
        <Callout state="failed" title={`${plural(left.length, 'task')} not applied`}>
          <Few
            items={left}
            first={3}
            each={(each) => (
              <p key={each.task}>
                <a href={hrefOfTask(each.task, 'changes')}>{each.label}</a> {'message' in each && each.message}
              </p>
            )}
          />
        </Callout>
      )}
      {!lines.length && <Empty title={all ? 'Nothing is left to apply' : 'No changes'} />}
      <Windowed
        items={lines}
        rowHeight={20}
        row={lineOf}
        attributes={{ class: 'patch scroll', tabIndex: 0, role: 'region', 'aria-label': 'Diff' }}
      />
    </div>
  )
}

const lineOf = ({ kind, text, before, after }: PatchLine, index: number) => (
  <div key={index} class={`patch-line ${kind}`}>
    {kind !== 'file' && <span class="gutter" data-before={before} data-after={after} data-sign={SIGNS[kind]} />}
    {spelledOut(excerpt(text, LINE_CHARS))}
  </div>
)
