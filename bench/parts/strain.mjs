// What real models and real disks do, which a model that answers at once with one word does not.
import fs from 'node:fs'
import { toolCall } from 'baton-agents/testing'
import { rehearse } from '../harness/floor.mjs'
import { inTurn, range } from '../harness/measure.mjs'
import { beside, count, heading, size, table, time, times } from '../harness/report.mjs'
import { stepping } from '../harness/scripts.mjs'
import { fanOut, fileAt, inWorld } from '../harness/world.mjs'

const RUN = ['run', 'Go.', '--context-window', '10m', '--max-steps', '5000', '--budget-usd', 'none']
const streamed = () => ({ text: 'word '.repeat(500), chunks: 500 })
const printing = () => toolCall('bash', { command: 'cat large.txt' })

const LOADS = [
  ...[20, 200].map((agents) => [`${agents} agents, each reply in 500 chunks`, streamed, fanOut(agents), 16]),
  ...[10, 100].map((steps) => [`${steps} steps, each with 100 KB of output`, stepping(steps, printing), RUN]),
  ...[50, 500].map((steps) => [`${steps} steps, each reading 2 KB`, stepping(steps), RUN]),
]

heading('Under strain')
const rows = []
for (const [what, script, args, atOnce] of LOADS)
  await inWorld({}, async (w) => {
    w.write('large.txt', range(2000, (n) => `Line ${n}`.padEnd(49, '.')).join('\n'))
    w.model.script = script
    const run = () => w.cli(args)
    const { ours, bare } = await inTurn(3, { ours: run, bare: await rehearse(w, run, atOnce) })
    const used = { CPU: time(ours.cpu), 'Peak memory': size(ours.peak) }
    rows.push({
      Load: what,
      CLI: time(ours.ms),
      ...used,
      'Bare requests': time(bare.ms),
      Against: times(ours.ms / bare.ms),
    })
  })
table(rows)

await inWorld({}, async (w) => {
  const env = { LD_PRELOAD: `${w.root}/slow-sync.so`, BATON_BENCH_SYNCS: `${w.root}/syncs` }
  await w.exec(['cc', '-shared', '-fPIC', '-o', env.LD_PRELOAD, fileAt('slow-sync.c')])

  async function onSlowDisk(what, script, args) {
    w.model.script = script
    async function slowly() {
      w.write(env.BATON_BENCH_SYNCS, '')
      await w.cli(args, { env })
      return { figures: { syncs: fs.statSync(env.BATON_BENCH_SYNCS).size } }
    }
    const { slow, usual } = await inTurn(3, { slow: slowly, usual: () => w.cli(args) })
    return { ...beside(`${what}, where a sync takes 10 ms`, slow.ms, 'This disk', usual.ms), Syncs: count(slow.syncs) }
  }
  table([
    await onSlowDisk('One reply', () => 'ok', RUN),
    await onSlowDisk('100 steps', stepping(100), RUN),
    await onSlowDisk('1,000 agents', () => 'ok', fanOut(1000)),
  ])
})
