// How a workflow's cost grows with its size, and what resuming one costs.
import fs from 'node:fs'
import { hang, httpError } from 'baton-agents/testing'
import { inTurn, timed } from '../harness/measure.mjs'
import { beside, heading, size, table } from '../harness/report.mjs'
import { BIN, FAN_OUT, fanOut, inWorld } from '../harness/world.mjs'

const measure = (agents) => () =>
  inWorld({}, async (w) => {
    w.write('flow.js', `${FAN_OUT}\nreturn agent('The last call')`)
    const answerLast = (reply) => (w.model.script = ({ raw }) => (raw.includes('The last call') ? reply() : 'ok'))
    const stored = () => fs.statSync(`${w.home}/baton.db`).size

    const empty = stored()
    answerLast(() => httpError(400))
    const run = await timed(() => w.cli(fanOut(agents, '--id', 'whole'), { ending: 4 }))
    const bytes = stored() - empty
    answerLast(() => w.kill() && hang())
    await w.exec([process.execPath, BIN, ...fanOut(agents, '--id', 'killed')], { ending: 'SIGKILL' })
    answerLast(() => 'ok')
    const resume = await timed(() => w.cli(['resume', 'killed']))
    const retry = await timed(() => w.cli(['resume', 'whole', '--retry-failed']))
    return { figures: { ...run, bytes, resume: resume.ms, retry: retry.ms } }
  })

heading('Workflows')
const { small, large } = await inTurn(1, { small: measure(1000), large: measure(10_000) })
const perAgent = (what, key, options) =>
  beside(`${what} an agent, at 10,000`, large[key] / 10_000, 'At 1,000', small[key] / 1000, options)
table([
  perAgent('Time', 'ms', { most: 1.3 }),
  perAgent('CPU', 'cpu'),
  perAgent('Store', 'bytes', { unit: size, most: 1.3 }),
  beside('Peak memory, at 10,000', large.peak, 'At 1,000', small.peak, { unit: size }),
  beside('`resume` of 10,000 with one call left', large.resume, 'The run', large.ms, { most: 0.1 }),
  beside('`resume --retry-failed` of one call in 10,000', large.retry, 'The run', large.ms),
])
