// The tools that serve every kind of task. Only their definitions are here: a run that uses none loads no more.
import * as z from 'zod'
import { inOrder } from '../agent/delegation.ts'
import { defineTool } from '../agent/tool.ts'

export const taskOutput = defineTool({
  name: 'task_output',
  description:
    'Get the status of tasks that you started, and the output that you have not read. Do not poll: you are told when one ends, even after you have replied.',
  effect: 'delegate',
  input: z.object({
    ids: z.array(z.string()).min(1),
    wait: z.enum(['any', 'all']).optional().describe('Wait until they end'),
    timeout_ms: z.int().nonnegative().optional(),
    offset: z.int().optional().describe('In bytes; negative counts from the end'),
  }),
  run: async (request, { task }) =>
    (await inOrder(task, () => import('./output.ts'))).readOutput(task, { ...request, ids: [...new Set(request.ids)] }),
})

export const taskList = defineTool({
  name: 'task_list',
  description: 'List the subagents, jobs and workflows that you started.',
  effect: 'delegate',
  input: z.object({ scope: z.enum(['children', 'descendants']).optional() }),
  run: ({ scope }, { task }) => inOrder(task, async () => (await import('./list.ts')).listTasks(task, scope)),
})

export const taskStop = defineTool({
  name: 'task_stop',
  description: 'Stop a task that you started, and all under it.',
  effect: 'delegate',
  input: z.object({
    id: z.string(),
    turn_only: z.boolean().optional().describe('End only its present turn, keeping its messages and tasks'),
  }),
  run: ({ id, turn_only }, context) =>
    inOrder(context.task, async () => (await import('./stop.ts')).stopTask(context, id, turn_only)),
})
