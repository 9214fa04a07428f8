import type { JsonSchema } from '../kernel/values.ts'
import type { ToolSpec } from '../models/types.ts'
import type { Services } from './services.ts'
import type { AgentTask } from './spec.ts'
import type { Tool } from './tool.ts'
import { SUBMIT_RESULT, submitResult } from './tools/submit-result.ts'

export interface Toolset {
  /** What the agent may call, by name. */
  allowed: Map<string, Tool>
  /** What its model is shown. */
  shown: ToolSpec[]
}

const CHANGE_FILES = ['write', 'edit']

/** A name in a list may end in `*`, which is how one MCP server's tools are named together. */
export const listed = (list: string[], name: string) =>
  list.some((each) => (each.endsWith('*') ? name.startsWith(each.slice(0, -1)) : each === name))

/** What an agent may call. */
export async function allowedTools(task: AgentTask, services: Services, schema?: JsonSchema): Promise<Tool[]> {
  const { tools, withoutTools = [] } = task.spec
  const readOnly = services.workspace.at(task.scope).mode === 'read-only'
  const own = (await services.tools()).filter(
    (tool) =>
      (!tools || listed(tools, tool.name)) &&
      !listed(withoutTools, tool.name) &&
      !(readOnly && CHANGE_FILES.includes(tool.name)) &&
      (tool.offered?.(task) ?? true),
  )
  return schema ? [...own, submitResult(schema)] : own
}

/** A fork is shown its parent's tools, to keep the provider's cache, and is held to its own when it calls one. */
export async function toolsetOf(task: AgentTask, services: Services, schema?: JsonSchema): Promise<Toolset> {
  const allowed = await allowedTools(task, services, schema)
  const inherited = task.spec.fork?.tools.filter(({ name }) => name !== SUBMIT_RESULT)
  const own = inherited ? allowed.filter(({ name }) => name === SUBMIT_RESULT) : allowed
  return {
    allowed: new Map(allowed.map((tool) => [tool.name, tool])),
    shown: [...(inherited ?? []), ...(await Promise.all(own.map(specOf)))],
  }
}

/** Agents share one description of each tool. */
const described = new WeakMap<Tool, ToolSpec>()

export async function specOf(tool: Tool): Promise<ToolSpec> {
  const { name, description, inputSchema } = tool
  if (typeof description !== 'string') return { name, description: await description(), inputSchema }
  const spec = described.get(tool) ?? { name, description, inputSchema }
  described.set(tool, spec)
  return spec
}
