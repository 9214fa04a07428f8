// What a round of a goal costs, beside a plain agent's step with the same request and command.
import { toolCall } from 'baton-agents/testing'
import { inTurn } from '../harness/measure.mjs'
import { beside, heading, table } from '../harness/report.mjs'
import { stepping } from '../harness/scripts.mjs'
import { inWorld } from '../harness/world.mjs'

const ROUNDS = 50
// After a reported blocker Baton takes one fingerprint and runs nothing else.
const BLOCKED = toolCall('update_goal', { action: 'blocked', summary: 'Waiting.' })
const CASES = [
  ['no check', { reply: BLOCKED }, toolCall('read', { path: 'src/0/1.txt' })],
  ['one check', { reply: 'Not yet.', checks: ['false'] }, toolCall('bash', { command: 'false' })],
]

/** The mean time of a round or a step, from the first of some events to the last. */
async function meanOf(run, counts) {
  await run.result
  const times = []
  for await (const event of run.events()) if (counts(event)) times.push(event.at)
  if (times.length < ROUNDS) throw new Error(`${run.id} stopped early.`)
  return { figures: { ms: (times.at(-1) - times[0]) / (times.length - 1) } }
}

heading('Goals')
await inWorld({ files: 100 }, async (w) => {
  w.write(`${w.home}/config.json`, JSON.stringify({ limits: { goalIdleRounds: 1000, goalBlockedRounds: 1000 } }))

  async function rounds({ reply, checks }, edits) {
    w.model.script = ({ at }) => {
      if (edits) w.write('src/0/0.txt', `${at}\n`)
      return reply
    }
    const goal = await w.baton.goal('Never done.', { plan: false, maxRounds: ROUNDS, checks })
    return meanOf(goal, ({ type, cause }) => type === 'goal.state' && cause === 'round')
  }

  async function steps(call) {
    w.model.script = stepping(ROUNDS, () => call)
    return meanOf(await w.baton.run('Go.'), ({ type }) => type === 'agent.reply')
  }

  const rows = []
  for (const edits of [false, true])
    for (const [name, options, call] of CASES) {
      const { round, step } = await inTurn(3, { round: () => rounds(options, edits), step: () => steps(call) })
      const what = `A round in 100 files, ${edits ? 'one' : 'none'} changed, ${name}`
      rows.push(beside(what, round.ms, 'A plain step', step.ms, { added: 10 }))
    }
  table(rows)
})
