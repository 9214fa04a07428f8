import * as z from 'zod'
import { BatonError } from '../../kernel/errors.ts'
import { hasEnded } from '../../kernel/values.ts'
import { defineTool } from '../tool.ts'

export const applyChanges = defineTool({
  name: 'apply_changes',
  description: "Merges a finished task's worktree changes into your files. On a conflict, nothing changes.",
  input: z.object({ id: z.string() }),
  async run({ id }, { task, services }) {
    const { facts, status } = task.own(id, 'descendant')
    if (!facts.worktree) {
      const isolated = task.run.tree.descendants(task.id).filter((each) => each.facts.worktree?.files)
      const others = isolated.length ? ` These have changes: ${isolated.map((each) => each.id).join(', ')}.` : ''
      throw new BatonError('invalid', `${id} has no worktree of its own, so there is nothing to apply.${others}`)
    }
    if (!hasEnded(status)) throw new BatonError('invalid', `${id} is still working. Wait for it with task_output.`)
    const changes = await (await import('../worktree.ts')).applyFor(task, services, id, task.record)
    if (!changes.length) return `Nothing to apply: your files already have all that ${id} changed.`
    return [`Applied the changes of ${id}:`, ...changes.map((change) => `${change.status} ${change.path}`)].join('\n')
  },
})
