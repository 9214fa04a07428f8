import * as z from 'zod'
import { definitionsOf } from '../agent/definitions/index.ts'
import { endingAsResult, inOrder, within } from '../agent/delegation.ts'
import { type AgentRequest, prepareAgent, spawnAgent } from '../agent/prepare.ts'
import type { Services } from '../agent/services.ts'
import { defineTool, type Tool, type ToolContext } from '../agent/tool.ts'
import { BatonError } from '../kernel/errors.ts'
import { EFFORTS } from '../kernel/scope.ts'
import type { JsonSchema } from '../kernel/values.ts'

const input = z.object({
  prompt: z.string().describe('The whole task, and what to answer with'),
  description: z.string().optional().describe('A label of a few words'),
  background: z.boolean().optional().describe('Return its id at once; you are told when it ends'),
  fork: z.boolean().optional().describe('Start it with this conversation'),
  agent_type: z.string().optional(),
  model: z.string().optional(),
  effort: z.enum(EFFORTS).optional(),
  cwd: z.string().optional(),
  isolation: z.enum(['worktree']).optional().describe('It edits a private copy; merge with apply_changes'),
  // With an empty list of properties, a model that is held to this schema could write only `{}`.
  schema: z.looseObject({}).meta({ properties: undefined }).optional().describe('JSON Schema for its answer'),
})

type Input = z.output<typeof input>

const WHEN =
  'Hand a self-contained task to another agent, which sees only the prompt, and get its answer. Calls made together run in parallel. For a long command use bash in the background; for many agents in a fixed pattern, a workflow; for one objective to pursue until verified, a goal.'

async function describe(services: Services): Promise<string> {
  const { definitions } = await definitionsOf(services)
  const types = definitions.map(({ name, description, isolation }) =>
    [`- ${name}`, isolation && ' (always in a worktree)', description && `: ${description}`].filter(Boolean).join(''),
  )
  return [`${WHEN} Agent types:`, ...types].join('\n')
}

export function subagent(services: Services): Tool {
  let description: Promise<string> | undefined
  return defineTool({
    name: 'subagent',
    description: () => (description ??= describe(services)),
    effect: 'delegate',
    input,
    async run(given, context) {
      const { task, key } = context
      const id = await inOrder(task, () => task.child(key)?.id ?? start(given, context))
      if (given.background) return `Started task ${id}.`
      task.show('its subagents', true)
      const ending = await within(services.settings.limits.foregroundWaitMs, task.wait(id, 0))
      if (ending) return endingAsResult(context, id, ending)
      return `Task ${id} is taking long, and goes on in the background. You will be told when it ends.`
    },
  })
}

async function start(given: Input, context: ToolContext): Promise<string> {
  const { task, services, key } = context
  const { prompt, description: label, agent_type: type, model, effort, cwd, isolation } = given
  const schema = given.schema as JsonSchema | undefined
  const request = { prompt, label, type, model, effort, cwd, isolation, schema, ...(given.fork && forkOf(context)) }
  return spawnAgent(task, key, await prepareAgent(services, request, task), { delegated: true })
}

/** A fork is the same agent in a second place, so it has no tool that its parent lacks. */
function forkOf({ task: { spec }, history }: ToolContext): AgentRequest {
  if (history) return { fork: history(), tools: spec.tools, withoutTools: spec.withoutTools }
  throw new BatonError('unsupported', `Agents on ${spec.provider} cannot fork. Put what it needs in the prompt.`)
}
