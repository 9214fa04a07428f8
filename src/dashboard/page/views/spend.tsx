import { useMemo, useState } from 'preact/hooks'
import { tokensOf } from '../../../kernel/values.ts'
import { compact, dollars, duration } from '../../../library/words.ts'
import type { RunView } from '../use-run.ts'
import type { Scale } from './charts.tsx'

const HEIGHT = 84
/** A budget that is further off than this many times the spend would flatten the line. */
const BUDGET_IN_SIGHT = 4

/** The running total: in dollars if the price is known, and else in tokens. */
export function SpendChart({ run, scale: { perMs, width } }: { run: RunView; scale: Scale }) {
  const { history, clock, usage, budget } = run
  const priced = usage.costUsd !== null
  const write = priced ? dollars : (tokens: number) => `${compact(tokens)} tokens`
  const [total, limit] = [usage.costUsd ?? tokensOf(usage), priced ? budget.usd : budget.tokens]
  const ceiling = limit !== null && limit < total * BUDGET_IN_SIGHT ? limit : undefined
  const yOf = (amount: number) => HEIGHT - (amount / (Math.max(total, ceiling ?? 0) || 1)) * (HEIGHT - 4)
  const [pointed, setPointed] = useState<number>()

  const points = useMemo(() => {
    let sum = 0
    return (
      history?.spending.map(({ at, usd, tokens }) => ({ ms: clock.at(at), sum: (sum += priced ? usd : tokens) })) ?? []
    )
  }, [history, clock, priced])
  const steps = points.map(({ ms, sum }) => `H${(ms * perMs).toFixed(1)}V${yOf(sum).toFixed(1)}`)
  const line = `M0 ${HEIGHT}${steps.join('')}H${width}`
  const sumAt = (x: number) => points.findLast(({ ms }) => ms * perMs <= x)?.sum ?? 0

  return (
    <div class="chart spend">
      <div class="label">
        Spend <small>{write(total)}</small>
      </div>
      <div class="plot">
        <svg
          height={HEIGHT}
          role="img"
          aria-label={`Spend over time, ${write(total)} in all`}
          onPointerMove={(event) => setPointed(event.offsetX)}
          onPointerLeave={() => setPointed(undefined)}
        >
          <path class="area" d={`${line}V${HEIGHT}z`} />
          <path class="line" d={line} />
          {ceiling && <path class="ceiling" d={`M0 ${yOf(ceiling)}H${width}`} />}
          {ceiling && (
            <text x="6" y={yOf(ceiling) + 14}>
              budget {write(ceiling)}
            </text>
          )}
          {pointed !== undefined && <circle cx={pointed} cy={yOf(sumAt(pointed))} r="3" />}
        </svg>
        {pointed !== undefined && (
          <div
            class="tip"
            data-flip={pointed > width / 2}
            style={{ left: `${pointed}px`, top: `${yOf(sumAt(pointed))}px` }}
          >
            <b>{write(sumAt(pointed))}</b>
            <span>after {duration(pointed / perMs)}</span>
          </div>
        )}
      </div>
    </div>
  )
}
