// Figures as Markdown.
const figure = (value) =>
  value.toLocaleString('en', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 2 })

export const count = (value) => value.toLocaleString('en')
export const time = (ms) => (ms < 1000 ? `${figure(ms)} ms` : `${(ms / 1000).toFixed(2)} s`)
export const size = (bytes) => (bytes < 1e6 ? `${figure(bytes / 1e3)} KB` : `${figure(bytes / 1e6)} MB`)
export const percent = (share) => `${(share * 100).toFixed(1)}%`
export const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 0)}x`

export function target(text, isMet) {
  if (!isMet) process.exitCode = 1
  return isMet ? text : `${text}: **missed**`
}

export const heading = (title) => console.log(`\n### ${title}`)

/** Each row is an object whose keys are the titles of the columns. */
export function table(rows) {
  const titles = [...new Set(rows.flatMap(Object.keys))]
  const lines = [titles, titles.map(() => '---'), ...rows.map((row) => titles.map((title) => row[title] ?? ''))]
  console.log(`\n${lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`)
}

/** A row for a figure and its baseline. The target is `most` times the baseline, or under `added` more than it. */
export function beside(what, ours, baseline, theirs, { unit = time, most, added } = {}) {
  return {
    Measure: what,
    Baton: unit(ours),
    Baseline: `${baseline}: ${unit(theirs)}`,
    Against: added ? `${ours < theirs ? '-' : '+'}${unit(Math.abs(ours - theirs))}` : times(ours / theirs),
    ...(most && { Target: target(`at most ${most}x`, ours <= theirs * most) }),
    ...(added && { Target: target(`under +${unit(added)}`, ours < theirs + added) }),
  }
}

export function skip(reason) {
  console.log(`\nSkipped: ${reason}`)
  process.exit()
}
