import { unknown } from '../../kernel/errors.ts'
import type { Effort, SandboxMode } from '../../kernel/scope.ts'
import type { Services } from '../services.ts'

/** A named type of agent. */
export interface Definition {
  name: string
  description: string
  persona?: string
  model?: string
  effort?: Effort
  /** Baton's names for them. */
  tools?: string[]
  disallowedTools?: string[]
  maxTurns?: number
  isolation?: 'worktree'
  sandbox?: SandboxMode
  provider?: string
  fromRepository?: boolean
}

const BUILT_IN: Definition[] = [{ name: 'general-purpose', description: 'Any task.' }]

export async function findDefinition(_services: Services, name: string): Promise<Definition> {
  const found = BUILT_IN.find((each) => each.name === name.toLowerCase())
  if (!found)
    throw unknown(
      'agent type',
      name,
      BUILT_IN.map((each) => each.name),
    )
  return found
}
