// Other vendors' agents as providers. `vendor.ts` says how the parts of this folder fit together.
import type { FamilyFactory } from '../agent/services.ts'
import type { Vendor } from './vendor.ts'

const provider = (load: (name: string) => Promise<Vendor>) => async (name: string) => {
  const [{ providerOf }, vendor] = await Promise.all([import('./provider.ts'), load(name)])
  return providerOf(name, vendor)
}

export const vendors: FamilyFactory = () => ({
  providers: {
    'claude-code': provider(async () => (await import('./claude-code/index.ts')).claudeCode),
    codex: provider(async () => (await import('./codex/index.ts')).codex),
    'acp:': provider(async (name) => (await import('./acp/index.ts')).acpAgent(name.slice('acp:'.length))),
  },
})
