export const meta = {
  name: 'deep-research',
  description: 'Researches a question from several sides, has each claim confirmed from its source, and writes a cited report.',
  whenToUse: 'A question about the workspace, or with --network or MCP tools the web. args: the question, or { question, breadth? }.',
  phases: [{ title: 'Plan' }, { title: 'Research' }, { title: 'Confirm' }, { title: 'Write' }],
}

const CLAIMS_PER_QUESTION = 6
const DRAFTS = 3
const SOURCES =
  'Sources are the files in the workspace, and whatever your tools and commands can reach. What you remember is no source.'

const { question, breadth = 4 } = typeof args === 'string' ? { question: args } : (args ?? {})
if (typeof question !== 'string' || !question.trim())
  throw new Error('deep-research needs a question: args is text, or { question, breadth? }.')
if (!Number.isInteger(breadth) || breadth < 1) throw new Error('breadth must be a whole number of at least 1.')

const text = (description) => ({ type: 'string', minLength: 1, description })
const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) })
const consult = (prompt, label, schema) => agent(prompt, { label, schema, readOnly: true })

phase('Plan')
const plan = await consult(
  `Split this question into at most ${breadth} smaller ones that can be researched apart, and that together settle it. Each must make sense alone. Do not answer them.\n\n${question}`,
  'plan',
  object({ questions: { type: 'array', items: text('A question'), minItems: 1, maxItems: breadth } }),
)
const questions = plan?.questions ?? [question]

const CLAIMS = object({
  claims: {
    type: 'array',
    maxItems: CLAIMS_PER_QUESTION,
    items: object({ claim: text('One fact that can be checked'), source: text('A URL, or a path and line, that you opened') }),
  },
})
const VERDICT = object({
  confirmed: { type: 'boolean' },
  evidence: text('The source’s own words that support it, or why they do not'),
})

const research = (part) =>
  agent(
    `As part of answering ${JSON.stringify(question)}, research this: ${part}\n\n${SOURCES} Prefer primary sources, and look for evidence against the obvious answer too. Give the claims that matter most, or none if you find none.`,
    { label: part, phase: 'Research', schema: CLAIMS, readOnly: true },
  )

const confirm = async ({ claim, source }) => {
  const verdict = await agent(
    `Open the source, and see whether it supports the whole claim as worded. If you cannot open it, the claim is not confirmed. ${SOURCES}\n\n${JSON.stringify({ claim, source })}`,
    { label: claim, phase: 'Confirm', schema: VERDICT, readOnly: true },
  )
  return { claim, source, ...verdict }
}

phase('Research')
const researched = await pipeline(questions, research, (found) => pipeline(found?.claims ?? [], confirm))
const claims = researched.flat().filter(Boolean)
const confirmed = claims.filter((each) => each.confirmed).map(({ confirmed, ...each }, index) => ({ id: `S${index + 1}`, ...each }))
const open = questions.filter((_, index) => !researched[index]?.some((each) => each?.confirmed))
log(`${confirmed.length} of ${claims.length} claims were confirmed.`)

/** The ids in [S1] and in [S1, S2]. */
const citedIn = (report) => new Set([...report.matchAll(/\[(S\d+[^\]]*)\]/g)].flatMap(([, ids]) => ids.match(/S\d+/g)))

function faultIn(report) {
  const cited = [...citedIn(report)]
  const invented = cited.filter((id) => !confirmed.some((each) => each.id === id))
  if (invented.length > 0) return `it cited ${invented.join(', ')}, which no claim has as its id`
  return cited.length === 0 && 'it cited nothing'
}

async function write() {
  let fault
  for (let draft = 1; draft <= DRAFTS; draft++) {
    const again = fault ? `\n\nAn earlier draft was rejected because ${fault}.` : ''
    const report = await consult(
      `Write a report in Markdown that answers ${JSON.stringify(question)}. Begin with the answer. Use only the confirmed claims below, and put the id of its claim after each statement, as in [S1]. Say where they disagree or fall short. Add no list of sources, and reply with the report alone.\n\n${JSON.stringify(confirmed)}${again}`,
      `draft ${draft}`,
    )
    if (report === null) break
    fault = faultIn(report)
    if (!fault) return report.trim()
  }
  const list = confirmed.map(({ id, claim }) => `- ${claim} [${id}]`)
  return `No report with sound citations could be written. These claims were confirmed:\n\n${list.join('\n')}`
}

phase('Write')
const body = confirmed.length > 0 ? await write() : 'No claim could be confirmed from its source.'
const cited = citedIn(body)
const section = (title, lines) => lines.length > 0 && `## ${title}\n\n${lines.map((line) => `- ${line}`).join('\n')}`
return [
  body,
  section('Not settled', open),
  section('Sources', confirmed.filter(({ id }) => cited.has(id)).map(({ id, source }) => `[${id}] ${source}`)),
]
  .filter(Boolean)
  .join('\n\n')
