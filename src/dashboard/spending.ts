/** The smallest share of the total that a chart is tall enough to show. */
const FINEST = 1 / 400

/** What was spent since the point before. */
export interface Spending {
  at: number
  tokens: number
  usd: number
}

const add = (sum: Spending, { at, tokens, usd }: Spending) => ({ at, tokens: sum.tokens + tokens, usd: sum.usd + usd })

/** A few hundred points at most, with the same totals: small ones are added to the next. */
export function thinned(spending: Spending[]): Spending[] {
  const total = spending.reduce(add, { at: 0, tokens: 0, usd: 0 })
  const points: Spending[] = []
  for (const next of spending) {
    const last = points.at(-1)
    if (!last || last.tokens > total.tokens * FINEST || last.usd > total.usd * FINEST) points.push(next)
    else points[points.length - 1] = add(last, next)
  }
  return points
}
