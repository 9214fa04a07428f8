import { definitionWarnings } from '../agent/definitions/index.ts'
import { billingOf, chooseAgent } from '../agent/prepare.ts'
import type { Announcement } from './handle.ts'
import type { Assembly } from './services.ts'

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
  const limits = [
    priced && budgetUsd !== null && `$${budgetUsd}`,
    budgetTokens !== null && `${budgetTokens} tokens${spent ? ` (${spent} spent)` : ''}`,
    budgetTimeMs !== null && `${budgetTimeMs / 1000} s`,
  ].filter(Boolean)
  const none = priced ? 'no budget' : 'no budget (its price is unknown; --budget-tokens sets one)'
  const banner = `${services.run} runs on ${payer}, with ${limits.length ? `a budget of ${limits.join(', ')}` : none}.`
  return {
    banner,
    contextWindow,
    warnings: [...services.warnings, ...(await definitionWarnings(services)), ...(await services.workspace.warnings())],
  }
}
