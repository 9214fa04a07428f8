import type { FamilyFactory } from '../agent/services.ts'
import { report, sendMessage } from './messages.ts'
import { subagent } from './subagent.ts'

export const subagents: FamilyFactory = (services) => ({
  tools: () => [subagent(services), sendMessage, report],
})
