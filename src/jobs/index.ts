import type { FamilyFactory } from '../agent/services.ts'
import { jobKind } from './kind.ts'
import { taskList, taskOutput, taskStop } from './tools.ts'

export const jobs: FamilyFactory = (services) => ({
  kinds: { job: jobKind(services) },
  tools: () => [taskOutput, taskList, taskStop],
})
