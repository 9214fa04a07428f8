// A command that ran beside others may or may not have been what changed the files. Trying it on a copy settles that.

import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Run } from '../kernel/run.ts'
import { inherit } from '../kernel/scope.ts'
import type { Task } from '../kernel/task.ts'
import type { Outcome } from '../kernel/values.ts'
import { oncePerObject } from '../util/once.ts'
import { queue } from '../util/queue.ts'
import { openGit } from '../workspace/git/index.ts'

/** A run makes one copy at a time, since a workspace can be large. */
const queueOf = oncePerObject((_run: Run) => queue())

/**
 * Whether a command changes a throwaway copy of the task's folder, and exits as it did `earlier`. Tests that now fail may
 * leave a report, and are no work for that. False if it cannot be tried, without a sandbox or git.
 */
export async function provesToBeWork(
  services: Services,
  task: Task,
  command: string,
  timeoutMs: number,
  earlier: Outcome,
): Promise<boolean> {
  const { workspace } = services
  const confined = inherit(task.scope, { sandbox: 'workspace-write' })
  const place = workspace.at(confined)
  if (await place.needsApproval()) return false

  async function tryIt(): Promise<boolean> {
    task.attempt.check()
    const git = await openGit(services)
    const tree = `${task.id}-trial`
    try {
      await git.makeCopy(tree, await git.snapshot(place.root), place.root)
      const copy = workspace.at({ ...confined, tree })
      const before = await git.snapshot(copy.root)
      // With a network, whatever the command sends would be sent by the trial too.
      const { exitCode } = await copy.exec(command, { signal: task.signal, timeoutMs, offline: true })
      if (earlier.status === 'completed' && exitCode !== (earlier.value as { exitCode: number }).exitCode) return false
      return (await git.snapshot(copy.root)) !== before
    } finally {
      await git.removeCopy(tree)
    }
  }

  task.show('trying it on a copy of the files')
  return queueOf(task.run)(tryIt).catch((error) => {
    if (error instanceof BatonError && error.code === 'unavailable') return false
    throw error
  })
}
