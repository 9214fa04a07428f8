import { BatonError } from '../kernel/errors.ts'
import { Task } from '../kernel/task.ts'
import { hasEnded } from '../kernel/values.ts'
import type { Context } from './context.ts'

/**
 * Starts a task for a person under the root agent of a run that this process is working on, such as a chat. The agent
 * need not be at work just now, and hears of the task's ending like that of any child.
 */
export async function underRoot(
  context: Context,
  id: string,
  spawn: (root: Task, key: string) => Promise<string>,
): Promise<string> {
  const run = context.live.get(id)?.run
  if (run?.record.kind !== 'agent' || hasEnded(run.tree.get(id).status))
    throw new BatonError(
      'invalid',
      `${id} is not an agent that this process is running. Open it with: baton chat ${id}`,
    )
  const child = await run.tree.use(id, (root) => spawn(new Task(run, root), crypto.randomUUID()))
  await run.commit()
  return child
}

export const startChild = (context: Context, run: string, kind: string, request: unknown): Promise<string> =>
  underRoot(context, run, async (root, key) => root.spawn(key, await root.run.kind(kind).prepare(request, root)))
