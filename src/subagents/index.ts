import type { FamilyFactory } from '../agent/services.ts'
import { applyChanges } from '../agent/tools/apply-changes.ts'
import { report, sendMessage } from './messages.ts'
import { subagent } from './subagent.ts'

export const subagents: FamilyFactory = (services) => ({
  tools: () => [subagent(services), sendMessage, report, applyChanges],
})
