// Each feature through each front door, at its usual size and at ten times that.
import fs from 'node:fs'
import { toolCall } from 'baton-agents/testing'
import { openDashboard, openMcp } from '../harness/doors.mjs'
import { rehearse } from '../harness/floor.mjs'
import { inTurn, range } from '../harness/measure.mjs'
import { count, heading, table, time } from '../harness/report.mjs'
import { stepping } from '../harness/scripts.mjs'
import { completed, FAN_OUT, inWorld } from '../harness/world.mjs'

const PROMPT = 'Do the work.'
const submit = (value) => toolCall('submit_result', value)

const asAgent = {
  cli: ['run', PROMPT],
  library: (baton) => baton.run(PROMPT),
  mcp: ['start_agent', { prompt: PROMPT }],
}

function asWorkflow(w, script, args) {
  w.write('../script.js', script)
  return {
    cli: ['workflow', '../script.js', '--args', JSON.stringify(args)],
    library: (baton) => baton.workflow({ script }, { args }),
    mcp: ['start_workflow', { script, args }],
  }
}

/** The root makes these calls in its first step. Everything else is answered with a word. */
const delegating = (calls) => (request) =>
  !request.raw.includes('"tool_calls"') && request.prompt === PROMPT ? calls : 'ok'

/** Each has a usual size, and gives for any size the model's script and the ways to start it. */
const FEATURES = {
  'Agent, steps': [20, (steps) => ({ ...asAgent, script: stepping(steps) })],
  Subagents: [
    10,
    (children) => ({
      ...asAgent,
      atOnce: 16,
      script: delegating(range(children, (n) => toolCall('subagent', { prompt: `Part ${n}` }))),
    }),
  ],
  Jobs: [
    1,
    (jobs) => ({
      ...asAgent,
      script: delegating(range(jobs, () => toolCall('bash', { command: 'true', background: true }))),
    }),
  ],
  'Workflow, agents': [100, (agents, w) => ({ ...asWorkflow(w, FAN_OUT, { agents }), atOnce: 16, script: () => 'ok' })],
  'Workflow, worktrees': [
    2,
    (length, w) => ({
      ...asWorkflow(
        w,
        `await parallel(Array.from(args, (_, n) => () => agent('Part ' + n, { isolation: 'worktree' })))`,
        { length },
      ),
      atOnce: 16,
      script: ({ step, prompt }) => (step ? 'ok' : toolCall('write', { path: 'new.txt', content: prompt })),
    }),
  ],
  'Ralph, rounds': [
    4,
    (rounds) => {
      let round = 0
      const report = { summary: 'A step.', evidence: ['It works.'], blocker: '' }
      return {
        cli: ['ralph', PROMPT],
        library: (baton) => baton.ralph(PROMPT),
        mcp: ['start_workflow', { name: 'ralph', args: { objective: PROMPT } }],
        script: () =>
          submit(
            ++round % rounds
              ? { ...report, status: 'continue', nextSteps: ['More.'] }
              : { ...report, status: 'complete', nextSteps: [] },
          ),
      }
    },
  ],
  'Goal, rounds': [
    4,
    (rounds) => {
      const checks = [`grep -qx ${rounds} round`]
      let round
      return {
        cli: ['goal', PROMPT, '--check', ...checks],
        library: (baton) => baton.goal(PROMPT, { checks }),
        mcp: ['start_goal', { objective: PROMPT, checks }],
        script({ schema, latest }) {
          if (schema?.properties.verdict) return submit({ verdict: 'pass', evidence: 'I ran it.', findings: [] })
          if (!schema)
            return latest.includes('Goal round') ? toolCall('write', { path: 'round', content: `${++round}\n` }) : 'ok'
          round = 0
          return submit({ criteria: ['It is done.'], checklist: ['Do it.'] })
        },
      }
    },
  ],
}

async function measure(w, { script, cli, library, mcp, atOnce }) {
  w.model.script = script
  const [server, dashboard] = await Promise.all([openMcp(w), openDashboard(w)])
  const before = () => fs.rmSync(`${w.cwd}/round`, { force: true })
  let run
  const inProcess = async () => ({ run } = await completed(library(w.baton)))
  const bare = await rehearse(w, inProcess, atOnce)
  const doors = {
    'Bare requests': bare,
    Library: inProcess,
    CLI: () => w.cli(cli),
    MCP: () => server.call(...mcp).then(server.finish),
    'Dashboard API': () => dashboard.ask(`runs/${run}`),
  }
  const results = Object.entries(await inTurn(3, doors, { before }))
  return { Requests: count(bare.requests), ...Object.fromEntries(results.map(([door, { ms }]) => [door, time(ms)])) }
}

heading('Features')
const rows = []
for (const [name, [usual, setUp]] of Object.entries(FEATURES))
  for (const size of [usual, usual * 10])
    rows.push({
      Feature: name,
      Size: count(size),
      ...(await inWorld({ files: 100 }, (w) => measure(w, setUp(size, w)))),
    })
table(rows)
