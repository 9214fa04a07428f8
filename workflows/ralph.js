export const meta = {
  name: 'ralph',
  description: 'Works on one objective with a fresh agent each round, until it is done.',
  whenToUse: 'Long work whose state can live in files. args: the objective, or { objective, checks?, maxRounds? }.',
}

const REPORT_CHARS = 16_384
const CHECK_OUTPUT_CHARS = 4000

const { objective, checks = [], maxRounds = await limit('goalRounds') } = typeof args === 'string' ? { objective: args } : (args ?? {})
const isText = (value) => typeof value === 'string' && value.trim() !== ''
if (!isText(objective)) throw new Error('Ralph needs an objective: args is text, or { objective, checks?, maxRounds? }.')
if (!Array.isArray(checks) || !checks.every(isText)) throw new Error('checks must be a list of commands.')
if (!Number.isInteger(maxRounds) || maxRounds < 1) throw new Error('maxRounds must be a whole number of at least 1.')

// What each status needs is in the schema, so that an agent is corrected while it still remembers its round.
const when = (status, needed, otherwise = {}) => ({
  if: { properties: { status: { const: status } } },
  then: { properties: needed },
  else: otherwise,
})

function reportSchema(statuses, maxLength, maxItems) {
  const text = { type: 'string', pattern: '\\S', maxLength }
  const list = { type: 'array', items: text, maxItems }
  return {
    type: 'object',
    properties: {
      status: { type: 'string', enum: statuses },
      summary: { ...text, description: 'Where the work stands, and what failed when you tried it' },
      evidence: { ...list, description: 'What you ran or saw. Needed for complete' },
      nextSteps: { ...list, description: 'Most useful first. Needed for continue' },
      blocker: { type: 'string', maxLength, description: 'What only a person can provide. Needed for blocked, else empty' },
    },
    required: ['status', 'summary', 'evidence', 'nextSteps', 'blocker'],
    additionalProperties: false,
    ...when('continue', { nextSteps: { minItems: 1 } }, when('complete', { evidence: { minItems: 1 } }, when('blocked', { blocker: text }))),
  }
}

const isTooLong = (report) => JSON.stringify(report).length > REPORT_CHARS

/** No schema can limit a report's total length, so one that passes it is rewritten in a form too small to. */
async function reportOf(round, prompt) {
  const label = `Round ${round}`
  let report = await agent(prompt, { label, schema: reportSchema(['continue', 'complete', 'blocked'], REPORT_CHARS) })
  if (report && isTooLong(report))
    report = await agent(`Shorten this report to fit the schema. Keep what the next agent on the work most needs, and add nothing.\n\n${JSON.stringify(report)}`, {
      label: `${label}, shorter report`,
      schema: reportSchema([report.status], 800, 4),
      readOnly: true,
    })
  if (!report || isTooLong(report)) throw new Error(`${label} ended without a valid report of at most ${REPORT_CHARS} characters.`)
  return report
}

function promptFor(round, cap, report, failures) {
  return [
    `You are round ${round} of at most ${cap} in a series of agents that work on one objective: ${JSON.stringify(objective)}`,
    'Each round starts with no memory: the workspace is the memory. Look at its present state first, and trust it over any report. Then do the most useful next piece of work, check it, and leave the files so that the next round can go on from them.',
    checks.length > 0 && `A claim of completion counts only if these commands then pass: ${JSON.stringify(checks)}`,
    report && `The last round reported:\n${JSON.stringify(report)}`,
    failures && `Its claim was rejected, because checks failed:\n${failures}`,
    `End with a short report (under ${REPORT_CHARS} characters), which is all that the next round is told. Its status is "complete" only if the whole objective is met, "blocked" only if nothing more can be done without a person, and otherwise "continue".`,
  ]
    .filter(Boolean)
    .join('\n\n')
}

/** What the checks that fail have printed; empty if all pass. */
async function runChecks() {
  const ending = (output) => (output.length > CHECK_OUTPUT_CHARS ? `…${output.slice(-CHECK_OUTPUT_CHARS)}` : output)
  const failures = []
  for (const check of checks) {
    const { exitCode, timedOut, stdout, stderr } = await sh(check, { timeoutMs: await limit('checkTimeoutMs'), idempotent: true })
    const verdict = `$ ${check}\n${timedOut ? 'Timed out.' : `Exit code ${exitCode}.`}`
    if (timedOut || exitCode !== 0) failures.push([verdict, ending(stdout), ending(stderr)].filter(Boolean).join('\n'))
  }
  return failures.join('\n\n')
}

let report
let failures = ''
for (let round = 1; ; round++) {
  const cap = Math.ceil(round / maxRounds) * maxRounds
  report = await reportOf(round, promptFor(round, cap, report, failures))
  log(`Round ${round}, ${report.status}: ${report.summary}`)

  failures = report.status === 'complete' ? await runChecks() : ''
  if (failures) log(`The claim of round ${round} is rejected: checks failed.`)
  else if (report.status === 'complete') {
    const verified = checks.length > 0
    const summary = verified ? report.summary : `A worker reported this, and nothing checked it: ${report.summary}`
    return { summary, rounds: round, verified }
  }

  if (report.status === 'blocked') await pause('blocked', `Round ${round} is blocked: ${report.blocker}`)
  else if (round === cap) await pause('round-limit', `It is not done after round ${round}. Resuming allows ${maxRounds} more.`)
}
