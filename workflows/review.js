export const meta = {
  name: 'review',
  description: 'Looks for faults in a diff from several angles, then tries to refute each one.',
  whenToUse: 'Before a merge. args: the commit to compare the workspace with (default HEAD), or { since?, focus? }.',
  phases: [{ title: 'Find' }, { title: 'Refute' }],
}

const INLINE_CHARS = 40_000
const SEVERITIES = ['high', 'medium', 'low']
const ANGLES = {
  logic: 'wrong results: conditions, boundaries, empty and missing values, and callers that the change breaks',
  failure: 'what happens when something fails or runs at the same time: lost errors, leaks, races, half-made changes',
  security: 'input that is trusted and should not be: injection, paths, missing checks of permission, exposed secrets',
  tests: 'tests that were weakened or cannot fail, and new behaviour that no test would miss',
}

const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) })
const FINDINGS = object({
  findings: {
    type: 'array',
    maxItems: 10,
    items: object({
      file: { type: 'string' },
      line: { type: 'integer' },
      severity: { type: 'string', enum: SEVERITIES },
      title: { type: 'string' },
      scenario: { type: 'string', description: 'The input or state that triggers it, and what then goes wrong' },
    }),
  },
})
const VERDICT = object({
  stands: { type: 'boolean', description: 'False if you showed that it cannot happen, or that the change is not its cause' },
  reason: { type: 'string', description: 'What you read or ran, with paths and lines' },
})

const { since = 'HEAD', focus } = typeof args === 'string' && args ? { since: args } : (args ?? {})
const diff = await gitDiff(since)
if (!diff.trim()) return { summary: `Nothing has changed since ${since}.`, findings: [], refuted: [], unchecked: [] }

// The change comes first in every prompt, where the provider's cache can share it.
const change =
  diff.length <= INLINE_CHARS
    ? `The workspace holds this change:\n<diff>\n${diff}</diff>`
    : `The workspace holds a change, whose diff is in ${await scratch.write('review.diff', diff)}`

phase('Find')
const angles = Object.entries(focus ? { focus, ...ANGLES } : ANGLES)
const reviews = await parallel(
  angles.map(([label, angle]) => () =>
    agent(
      `${change}\n\nReview it for one kind of fault only: ${angle}. Read the code around it too. Report only faults that this change causes, each with a concrete way to trigger it, the worst first. Leave out style. An empty list is a good answer.`,
      { label, schema: FINDINGS, readOnly: true },
    ),
  ),
)
if (reviews.every((review) => !review)) throw new Error('No reviewer finished.')

const rank = ({ severity }) => SEVERITIES.indexOf(severity)
const found = reviews.flatMap((review) => review?.findings ?? []).sort((a, b) => rank(a) - rank(b))
// Two faults can share a line, so only the very same report is dropped.
const distinct = new Map(found.map((each) => [`${each.file}:${each.line}:${each.title.toLowerCase()}`, each]))

phase('Refute')
const judged = await pipeline([...distinct.values()], async (finding) => {
  const verdict = await agent(
    `${change}\n\nA reviewer claims this fault in it:\n${JSON.stringify(finding)}\n\nTry to refute the claim. Follow the scenario through the code, and run it if you can. It stands only if you find that it really happens.`,
    { label: `${finding.file}:${finding.line}`, schema: VERDICT, readOnly: true },
  )
  return { ...finding, ...verdict }
})

const whose = (verdict) => judged.filter(({ stands }) => stands === verdict).map(({ stands, ...finding }) => finding)
const [findings, refuted, unchecked] = [whose(true), whose(false), whose(undefined)]
const missed = angles.filter((_, index) => !reviews[index]).map(([label]) => label)
const summary = [
  `Confirmed: ${findings.length}. Refuted: ${refuted.length}.`,
  unchecked.length > 0 && `Could not be checked: ${unchecked.length}.`,
  missed.length > 0 && `Not reviewed for: ${missed.join(', ')}.`,
]
return { summary: summary.filter(Boolean).join(' '), findings, refuted, unchecked }
