import { agentKind } from './kind.ts'
import { builtin } from './loop.ts'
import type { FamilyFactory } from './services.ts'
import { bash } from './tools/bash.ts'
import { fileTools } from './tools/files.ts'
import { searchTools } from './tools/search.ts'

export const agents: FamilyFactory = (services) => ({
  kinds: { agent: agentKind(services) },
  tools: () => [...fileTools, ...searchTools, bash],
  providers: { builtin: () => builtin },
})
