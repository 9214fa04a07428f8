import * as z from 'zod'
import { endingAsResult, inOrder, within } from '../agent/delegation.ts'
import { spawnAgent } from '../agent/prepare.ts'
import type { Services } from '../agent/services.ts'
import { defineTool, type Tool, type ToolContext, type ToolOutput } from '../agent/tool.ts'
import { BatonError } from '../kernel/errors.ts'
import { hasEnded, type Json } from '../kernel/values.ts'
import { readArgs } from './args.ts'
import { SCRIPT_GUIDE } from './guide.ts'

const DESCRIPTION = `Run a script that directs many agents; for one or two, use subagent. ${SCRIPT_GUIDE}`

const input = z.object({
  script: z.string().optional(),
  name: z.string().optional(),
  args: z.unknown().optional(),
  background: z.boolean().optional(),
})

export const workflowTool = (services: Services): Tool =>
  defineTool({
    name: 'workflow',
    description: DESCRIPTION,
    input,
    effect: 'delegate',
    // Not under a goal: a script could start Ralph or another goal, and a model follows only one such loop at a time.
    offered: ({ id, run }) => !run.tree.ancestors(id).some(({ kind }) => kind === 'goal'),
    async run(given, context) {
      const { task, key } = context
      const id = await inOrder(task, () => task.child(key)?.id ?? start(services, given, context))
      if (given.background) return `Started task ${id}.`
      return awaitResult(context, id)
    },
  })

async function start(services: Services, { script, name, args }: z.output<typeof input>, { task, key }: ToolContext) {
  const source = script === undefined ? name : { script }
  if (!source || (script && name)) throw new BatonError('invalid', 'Give either `script` or `name`.')
  const { workflowsPerAgent } = services.settings.limits
  const live = task.children.filter(({ kind, status }) => kind === 'workflow' && !hasEnded(status))
  if (live.length >= workflowsPerAgent) {
    const most = `${workflowsPerAgent} workflows may run at once (limits.workflowsPerAgent)`
    throw new BatonError('limit', `Only ${most}. Wait for one of: ${live.map(({ id }) => id).join(', ')}.`)
  }
  const request = { source, args: typeof args === 'string' ? readArgs(args) : (args as Json | undefined) }
  return spawnAgent(task, key, await task.run.kind('workflow').prepare(request, task), { delegated: true })
}

async function awaitResult(context: ToolContext, id: string): Promise<ToolOutput> {
  const { task, services } = context
  task.show('its workflow', true)
  const ending = await within(services.settings.limits.foregroundWaitMs, task.wait(id, 0))
  if (!ending) return `Task ${id} is still running, now in the background. You will be told when it ends.`
  const result = endingAsResult(context, id, ending)
  const failures = task.run.tree.children(id).filter(({ kind, status }) => kind === 'agent' && status === 'failed')
  if (!failures[0] || typeof result === 'string') return result
  const first = `${failures[0].id}: ${failures[0].reason?.message}`
  return { ...result, text: `${result.text}\n${failures.length} of its agents failed. The first was ${first}` }
}
