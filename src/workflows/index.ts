import type { FamilyFactory } from '../agent/services.ts'

export const workflows: FamilyFactory = () => ({})
