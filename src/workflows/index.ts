import { labelOf } from '../agent/prepare.ts'
import type { FamilyFactory, FolderUser } from '../agent/services.ts'
import type { Kind } from '../kernel/kind.ts'
import type { Task } from '../kernel/task.ts'
import { once } from '../util/once.ts'
import type { CommandSpec } from './command.ts'
import type { WorkflowSpec } from './events.ts'
import type { WorkflowRequest } from './prepare.ts'
import { workflowTool } from './tool.ts'

/** Whether this is the folder of a workflow: of the task itself, or of one above it. */
const isWatched = ({ run: { tree } }: Task, { id, scope }: FolderUser) =>
  [tree.get(id), ...tree.ancestors(id)].some((each) => each.kind === 'workflow' && each.scope.tree === scope.tree)

export const workflows: FamilyFactory = (services) => {
  const workflow: Kind<WorkflowSpec, WorkflowRequest> = {
    inbox: 'messages',
    prepare: async (request, parent) => (await import('./prepare.ts')).prepareWorkflow(services, request, parent),
    async run(task) {
      // Read before anything is awaited, since any task's progress resets the count.
      const afterCrash = task.run.record.crashes > 0
      return (await import('./run.ts')).runWorkflow(services, task, afterCrash)
    },
  }
  const command: Kind<CommandSpec, CommandSpec> = {
    inbox: 'none',
    prepare: async (spec) => ({ kind: 'command', label: labelOf(spec.command), spec }),
    run: async (task) => (await import('./command.ts')).runCommand(services, task),
  }
  const noticer = once(async () => (await import('./changes.ts')).changeNoticer(services))
  return {
    kinds: { workflow, command },
    tools: () => [workflowTool(services)],
    aroundChange: async (task, work, file, user = task.record) =>
      isWatched(task, user) ? (await noticer())(task, work, file, user) : work(),
  }
}
