export const range = (length, make = (n) => n) => Array.from({ length }, (_, n) => make(n))
export const sum = (values) => values.reduce((total, value) => total + value, 0)
export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * share)]
export const median = (values) => quantile(values, 0.5)

/** The differences between neighbours. */
export const gaps = (times) => times.slice(1).map((time, n) => time - times[n])

/** The work's time, with whatever figures it gives of its own. */
export async function timed(work) {
  const began = performance.now()
  const own = await work()
  return { ms: performance.now() - began, ...own?.figures }
}

/**
 * Gives the median of each contestant's figures. They take turns, so that a busy machine slows all alike.
 * `before` and `after` are not timed.
 */
export async function inTurn(rounds, contestants, { before, after } = {}) {
  const entries = Object.entries(contestants).map(([name, work]) => ({ name, work, samples: [] }))
  for (const round of range(Number(process.env.BATON_BENCH_ROUNDS ?? rounds)))
    for (const { work, samples } of round % 2 ? entries.toReversed() : entries) {
      await before?.(round)
      samples.push(await timed(() => work(round)))
      await after?.()
    }
  return Object.fromEntries(entries.map(({ name, samples }) => [name, medians(samples)]))
}

const medians = (samples) =>
  Object.fromEntries(Object.keys(samples[0]).map((key) => [key, median(samples.map((sample) => sample[key]))]))
