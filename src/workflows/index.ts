import { labelOf } from '../agent/prepare.ts'
import type { FamilyFactory } from '../agent/services.ts'
import type { Kind } from '../kernel/kind.ts'
import type { Task } from '../kernel/task.ts'
import type { Change } from './changes.ts'
import type { CommandSpec } from './command.ts'
import type { WorkflowSpec } from './events.ts'
import type { WorkflowRequest } from './prepare.ts'
import { workflowTool } from './tool.ts'

/** Whether a task works in a workflow's own folder. */
const isWatched = ({ id, scope, run }: Task) =>
  run.tree.ancestors(id).some((above) => above.kind === 'workflow' && above.scope.tree === scope.tree)

export const workflows: FamilyFactory = (services) => {
  const workflow: Kind<WorkflowSpec, WorkflowRequest> = {
    inbox: 'messages',
    prepare: async (request, parent) => (await import('./prepare.ts')).prepareWorkflow(services, request, parent),
    async run(task) {
      // Read at once, since any task's progress resets it.
      const afterCrash = task.run.record.crashes > 0
      return (await import('./run.ts')).runWorkflow(services, task, afterCrash)
    },
  }
  const command: Kind<CommandSpec, CommandSpec> = {
    inbox: 'none',
    prepare: async (spec) => ({ kind: 'command', label: labelOf(spec.command), spec }),
    run: async (task) => (await import('./command.ts')).runCommand(services, task),
  }
  const underWay = new Set<Change>()
  return {
    kinds: { workflow, command },
    tools: () => [workflowTool(services)],
    aroundChange: async (task, work, file) =>
      isWatched(task) ? (await import('./changes.ts')).noticeChanges(services, underWay, task, work, file) : work(),
  }
}
