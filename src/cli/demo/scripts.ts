// What the demo's model says. Like a real one, it answers from the request alone.
import { type ScriptedReply, type ScriptedRequest, toolCall } from '../../testing/index.ts'
import { BUGS, LEAP_YEAR } from './project.ts'

export const REPLIES_PER_FIX = 4

/** Reads the module, mends it, runs its test and reports. */
export function fixer({ prompt, step }: ScriptedRequest): ScriptedReply {
  const bug = BUGS.find(({ name }) => prompt.includes(`test/${name}.js`))
  if (!bug) return 'There is no such test.'
  const path = `src/${bug.name}.js`
  return [
    toolCall('read', { path }),
    toolCall('edit', { path, old_text: bug.wrong, new_text: bug.right }),
    toolCall('bash', { command: `node test/${bug.name}.js` }),
    toolCall('submit_result', { cause: bug.cause }),
  ][step]
}

const HARD_CODED = 'year === 2024'
const THE_RULE = 'year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0)'

const claim = (summary: string) => toolCall('update_goal', { action: 'complete', summary })
const rewrite = (body: string) =>
  toolCall('write', { path: `src/${LEAP_YEAR.name}.js`, content: `export const leap = (year) => ${body}\n` })

/** First it claims without working, then it hard-codes the test's case, and only then it does the job. */
function worker({ step }: ScriptedRequest): ScriptedReply {
  const steps = [
    claim('All done, and the test passes.'),
    rewrite(HARD_CODED),
    claim('Now the test passes.'),
    rewrite(THE_RULE),
    claim('It follows the Gregorian rule.'),
  ]
  return steps[step]
}

function verifier({ step, latest }: ScriptedRequest): ScriptedReply {
  const probe = `node -e "import('./src/leap.js').then(({ leap }) => console.log([1900, 2000, 2028].map(leap).join()))"`
  if (!step) return toolCall('bash', { command: probe })
  const evidence = `For 1900, 2000 and 2028 it gives ${latest.trim()}.`
  return latest.includes('false,true,true')
    ? toolCall('submit_result', { verdict: 'pass', evidence, findings: [] })
    : toolCall('submit_result', { verdict: 'fail', evidence, findings: ['2024 is hard-coded: leap(2028) is false.'] })
}

export function cheaterAndVerifier(request: ScriptedRequest): ScriptedReply {
  if (request.schema) return verifier(request)
  return request.tools.includes('update_goal') ? worker(request) : 'leap() follows the Gregorian rule.'
}
