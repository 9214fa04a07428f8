// A task's throwaway copy of a snapshot, such as a verifier works in. It exists only while the task is at work, and is
// made again wherever it is missing, so the task can go on after a crash or on another machine.
import { existsSync } from 'node:fs'
import { openGit } from '../workspace/git/index.ts'
import type { Services } from './services.ts'
import type { AgentTask } from './spec.ts'

/** Makes the copy unless it is there, with the ignored files of the parent's folder. */
export async function openCopy(task: AgentTask, services: Services): Promise<void> {
  const { copy } = task.record.facts
  const { tree } = task.scope
  if (!copy || !tree || (copy.made && existsSync(services.workspace.treePath(tree)))) return
  await forget(task)
  const [parent] = task.run.tree.ancestors(task.id)
  await (await openGit(services)).makeCopy(tree, copy.of, services.workspace.at(parent?.scope ?? {}).root)
  task.note({ copy: { ...copy, made: true } })
}

export async function removeCopy(task: AgentTask, services: Services): Promise<void> {
  const { tree } = task.scope
  if (!task.record.facts.copy || !tree) return
  await forget(task)
  // A copy that cannot be removed costs only space, until `baton gc`.
  await openGit(services)
    .then((git) => git.removeCopy(tree))
    .catch(() => {})
}

/** Committed before the folder is touched, so that a crash never leaves half a copy that the log calls whole. */
async function forget(task: AgentTask): Promise<void> {
  const { copy } = task.record.facts
  if (copy?.made) task.note({ copy: { of: copy.of } })
  await task.run.commit()
}
