import type { RunRecord } from './run-state.ts'
import { type Pause, tokensOf } from './values.ts'

/** Why no further request may start, if that is so. */
export function overBudget({ id, settings, usage }: RunRecord, liveMs: number): Pause | undefined {
  const { budgetTokens, budgetUsd, budgetTimeMs } = settings
  const spent = (what: string, more: string): Pause => ({
    code: 'budget',
    message: `The budget of ${what} is spent. To go on: baton resume ${id} ${more}`,
  })
  const tokens = tokensOf(usage)
  if (budgetTokens !== null && tokens >= budgetTokens)
    return spent(`${budgetTokens} tokens`, `--budget-tokens ${Math.ceil(tokens / 500)}k`)
  const usd = usage.costUsd ?? 0
  if (budgetUsd !== null && usd >= budgetUsd) return spent(`$${budgetUsd}`, `--budget-usd ${Math.ceil(usd * 2)}`)
  if (budgetTimeMs !== null && liveMs >= budgetTimeMs)
    return spent(`${budgetTimeMs / 1000} s`, `--budget-time ${Math.ceil(liveMs / 30_000)}m`)
  return undefined
}
