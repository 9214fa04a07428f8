import { randomUUID } from 'node:crypto'
import { BatonError } from '../kernel/errors.ts'
import type { Task } from '../kernel/task.ts'
import type { Context } from './context.ts'

/** The root agent of a run that this process is working on, such as a chat. */
export function rootAgent(context: Context, run: string): Task {
  const root = context.live.get(run)?.run.active(run)
  if (root?.record.kind === 'agent') return root
  throw new BatonError(
    'invalid',
    `${run} is not an agent that this process is running. Open it with: baton chat ${run}`,
  )
}

/** Starts a task for a person under a run's root agent, which hears of its ending like that of any child. */
export async function startChild(context: Context, run: string, kind: string, request: unknown): Promise<string> {
  const root = rootAgent(context, run)
  const id = root.spawn(randomUUID(), await root.run.kind(kind).prepare(request, root))
  await root.run.commit()
  return id
}
