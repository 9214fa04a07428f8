import type { FamilyFactory } from '../agent/services.ts'

export const subagents: FamilyFactory = () => ({})
