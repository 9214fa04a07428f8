// What subagents, commands and jobs cost.
import { toolCall } from 'baton-agents/testing'
import { gaps, inTurn, median, range } from '../harness/measure.mjs'
import { beside, heading, size, table, target } from '../harness/report.mjs'
import { stepping } from '../harness/scripts.mjs'
import { inWorld } from '../harness/world.mjs'

heading('Subagents, commands and jobs')
await inWorld({}, async (w) => {
  async function run(script, ...flags) {
    w.model.script = script
    const { out, figures } = await w.cli(['run', 'root', '--json', '--context-window', '2m', ...flags])
    return { ...JSON.parse(out), ...figures }
  }

  /** No child is answered until all have asked, so all are live at once. */
  async function subagents(count) {
    const held = []
    const start = (n) => toolCall('subagent', { prompt: `child ${n}`, background: true })
    function script({ prompt, step }) {
      if (prompt === 'root') return step ? 'noted' : range(count, start)
      return new Promise((answer) => held.push(answer) === count && held.map((each) => each('ok')))
    }
    const { agents, peak } = await run(script, '--concurrency', `${count + 1}`, '--max-agents', `${count + 1}`)
    if (agents.completed !== count + 1) throw new Error('Some subagents did not complete.')
    return peak
  }

  /** From one request to the next, with one command between them. */
  const step = (sandbox) => async () => {
    const times = []
    function call({ at, latest }) {
      if (times.push(at) > 1 && latest !== 'ran') throw new Error(latest)
      return toolCall('bash', { command: 'echo ran' })
    }
    await run(stepping(50, call), '--sandbox', sandbox)
    return { figures: { ms: median(gaps(times)) } }
  }

  async function job(bytes) {
    const start = toolCall('bash', { command: `yes 'a line of output' | head -c ${bytes}`, background: true })
    const { result, peak } = await run(({ step, transcript }) =>
      step ? `${transcript.includes(`${bytes} bytes are in`)}` : start,
    )
    if (result !== 'true') throw new Error('The job did not print it all.')
    return peak
  }

  const [one, many] = [await subagents(1), await subagents(1000)]
  const { open, confined } = await inTurn(3, { open: step('full-access'), confined: step('workspace-write') })
  table([
    {
      ...beside('Peak memory, 1,000 live subagents', many, 'One', one, { unit: size }),
      Target: target('under 280 MB', many < 280e6),
    },
    beside('A step with a sandboxed command', confined.ms, 'No sandbox', open.ms, { added: 15 }),
    beside('Peak memory, a job that prints 1 GB', await job(1e9), '100 MB of output', await job(1e8), {
      unit: size,
      most: 1.2,
    }),
  ])
})
