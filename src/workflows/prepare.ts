import type { Services } from '../agent/services.ts'
import { BatonError, messageOf } from '../kernel/errors.ts'
import type { Blueprint } from '../kernel/kind.ts'
import type { Task } from '../kernel/task.ts'
import type { Json } from '../kernel/values.ts'
import type { Order, WorkflowSpec } from './events.ts'
import { findScript, type ScriptSource } from './script/find.ts'

export interface WorkflowRequest {
  source: ScriptSource
  args?: Json
  /** The folder that a person's path starts from. Without it, the path is held to the parent's permissions. */
  folder?: string
}

export async function prepareWorkflow(
  services: Services,
  { source, args, folder }: WorkflowRequest,
  parent?: Task,
): Promise<Blueprint<WorkflowSpec>> {
  const from = folder ?? services.workspace.at(parent?.scope ?? {})
  const { name, file, code, phases } = await findScript(services, source, from)
  return {
    kind: 'workflow',
    label: name,
    spec: { script: { name, file, code }, args: asJson(args) },
    facts: { phases },
  }
}

/** What `resume` tells a workflow. A new script is checked here, before the run is touched. */
export async function prepareOrder(
  services: Services,
  retryFailed?: boolean,
  edited?: WorkflowRequest,
): Promise<Order> {
  if (!edited) return { retryFailed }
  const { spec, facts } = await prepareWorkflow(services, edited)
  return { retryFailed, script: spec.script, phases: facts?.phases }
}

function asJson(args: Json | undefined): Json | undefined {
  try {
    return args === undefined ? undefined : JSON.parse(JSON.stringify(args))
  } catch (error) {
    throw new BatonError('invalid', `A workflow’s args must be JSON: ${messageOf(error)}`)
  }
}
