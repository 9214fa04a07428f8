import { COPY_REMADE, MOVED } from '../agent/prompts.ts'
import type { Services } from '../agent/services.ts'
import { OwnedWorktree } from '../agent/worktree.ts'
import type { Event } from '../kernel/events.ts'
import type { Task } from '../kernel/task.ts'

const KEY = 'moved'

const changedOrWasTold = (event: Event) =>
  event.type === 'agent.calling' || (event.type === 'message' && Boolean(event.key?.startsWith(KEY)))

/**
 * An agent that installed or built something on another machine would go on as if that were still there, so it hears of
 * the move with its next step. `arrivedAfter` is the `seq` of the run's last event before it came to this machine.
 */
export function tellOfMove(task: Task, services: Services, arrivedAfter: number): void {
  const last = task.log.findLast(changedOrWasTold)
  if (last?.type !== 'agent.calling' || last.seq > arrivedAfter) return
  const isCopy = task.scope.tree && !OwnedWorktree.of(task.id, task, services)
  const text = isCopy ? COPY_REMADE : MOVED
  task.write({ type: 'message', source: { from: 'runtime' }, delivery: 'quiet', key: `${KEY}#${arrivedAfter}`, text })
}
