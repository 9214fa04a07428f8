import { findDefinition } from '../agent/definitions/index.ts'
import { toolNames } from '../agent/definitions/tool-names.ts'
import type { AgentRequest } from '../agent/prepare.ts'
import type { Services } from '../agent/services.ts'
import { BASE_TOOLS } from '../agent/spec.ts'
import { listed } from '../agent/toolset.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Request } from './calls.ts'

/** What a script's `agent()` asks for, in the terms of an agent. */
export async function agentRequest(
  services: Services,
  { prompt, options }: Request<'agent'>,
  warn: (text: string) => void,
): Promise<AgentRequest> {
  const { label, schema, model, effort, agentType: type, isolation, apply, readOnly, tools: written } = options
  if (type) await requireType(services, type)
  const role = [...BASE_TOOLS, ...services.addedTools]
  for (const name of written ?? [])
    if (name.trim() !== '*' && !toolNames([name]).some((each) => listed(role, each)))
      warn(`The tool ${JSON.stringify(name)} grants nothing. A workflow’s agents can have: ${role.join(', ')}.`)
  const tools = written && toolNames(written)
  const sandbox = readOnly ? 'read-only' : undefined
  return { prompt, label, schema, model, effort, type, isolation, apply, tools, sandbox, role }
}

/**
 * An agent type that is not defined is refused, though a script from elsewhere may well name one: a general agent in
 * its place would lack its instructions and have tools that it may have been denied.
 */
async function requireType(services: Services, type: string): Promise<void> {
  try {
    await findDefinition(services, type)
  } catch (error) {
    if (!(error instanceof BatonError && error.code === 'not-found')) throw error
    const remedy = 'Define it in .baton/agents or .claude/agents, or drop agentType.'
    throw new BatonError(error.code, `${error.message} ${remedy}`)
  }
}
