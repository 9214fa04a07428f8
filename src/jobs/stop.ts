import { endingAsResult } from '../agent/delegation.ts'
import type { ToolContext, ToolOutput } from '../agent/tool.ts'
import { hasEnded } from '../kernel/values.ts'

/** A full stop answers once the task's processes are gone, with whatever it had produced. */
export async function stopTask(context: ToolContext, id: string, turnOnly = false): Promise<ToolOutput> {
  const { task, key } = context
  const status = () => task.own(id, 'descendant').status
  if (!task.log.some((event) => event.type === 'job.stopped' && event.key === key)) {
    const before = status()
    if (!hasEnded(before)) await task.stop(id, { turnOnly })
    task.write({ type: 'job.stopped', key })
    if (hasEnded(before)) return `Task ${id} had already ended: ${before}.`
  }
  if (turnOnly) return `The turn of task ${id} was interrupted.`
  if (status() !== 'stopping' && !hasEnded(status())) return `Task ${id} was stopped, and has been given more to do.`
  return endingAsResult(context, id, await task.wait(id))
}
