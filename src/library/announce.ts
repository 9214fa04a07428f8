import { definitionWarnings } from '../agent/definitions/index.ts'
import { billingOf, chooseAgent } from '../agent/prepare.ts'
import type { Announcement } from './handle.ts'
import type { Assembly } from './services.ts'
import { compact } from './words.ts'

/** Who pays for the run's agents. Rejects, with the remedy, if they cannot work on this machine. */
export async function checkPayer(services: Assembly) {
  const provider = await services.provider((await chooseAgent(services)).providerName)
  await provider.check?.(services, undefined)
  return billingOf(services, provider)
}

/** Says who pays and up to what, having made sure that they can. */
export async function announce(services: Assembly, spent = 0): Promise<Announcement> {
  const { payer, priced, contextWindow } = await checkPayer(services)
  // A server that cannot be reached is better refused now than found in the middle of the work.
  if (Object.keys(services.config.mcpServers ?? {}).length) await services.tools()
  const { budgetUsd, budgetTokens, budgetTimeMs } = services.settings
  // With an unknown price some dollars still count: those that a vendor reports, and those of agents on other models.
  const limits = [
    budgetUsd !== null && `$${budgetUsd}${priced ? '' : ' for costs that are known'}`,
    budgetTokens !== null && `${compact(budgetTokens)} tokens${spent ? ` (${compact(spent)} spent)` : ''}`,
    budgetTimeMs !== null && `${budgetTimeMs / 1000} s`,
  ].filter(Boolean)
  const budget = limits.length ? `a budget of ${limits.join(' and ')}` : 'no budget'
  const advice = priced || budgetTokens !== null ? '' : ' Its own price is unknown: bound it with --budget-tokens.'
  const banner = `${services.run} runs on ${payer}, with ${budget}.${advice}`
  return {
    banner,
    contextWindow,
    warnings: [...services.warnings, ...(await definitionWarnings(services)), ...(await services.workspace.warnings())],
  }
}
