// npm run build && node bench/workflows.mjs [--runs N]
//
// How a workflow's cost grows with its size, and what resuming one costs. Each figure is the median of whole CLI
// processes against the scripted model, which answers at once. It exits 1 if a target is missed.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { hang, httpError, startScriptedModel } from 'baton-agents/testing'

const BIN = fileURLToPath(new URL('../dist/baton.js', import.meta.url))
const SCRIPT = `
  for (let from = 0; from < args.agents; from += 1000)
    await parallel(Array.from({ length: 1000 }, (_, i) => () => agent('Item ' + (from + i))))
  return agent('The last call')`
const REPORT_USE = `data:text/javascript,import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())))`

let answerLast
const model = await startScriptedModel(({ raw }) => (raw.includes('The last call') ? answerLast() : 'ok'), {
  record: false,
})

async function measure(agents) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-bench-'))
  const home = path.join(root, 'home')
  const env = {
    PATH: process.env.PATH,
    HOME: root,
    BATON_HOME: home,
    BATON_MODEL: 'compat/scripted',
    BATON_BASE_URL: model.url,
  }
  fs.writeFileSync(path.join(root, 'flow.js'), SCRIPT)

  /** `last` answers the script's last call, and is given the process. */
  async function baton(expected, last, ...args) {
    const started = performance.now()
    const child = spawn(process.execPath, ['--import', REPORT_USE, BIN, ...args], {
      cwd: root,
      env,
      stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
    })
    answerLast = () => last(child)
    let use = ''
    child.stdio[3].on('data', (text) => (use += text))
    const [code, signal] = await once(child, 'close')
    if ((code ?? signal) !== expected) throw new Error(`baton ${args.join(' ')} ended with ${code ?? signal}`)
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(use || '{}')
    return {
      seconds: (performance.now() - started) / 1000,
      cpu: (userCPUTime + systemCPUTime) / 1e6,
      megabytes: maxRSS / 1024,
    }
  }
  const start = (id) => [
    'workflow',
    'flow.js',
    '--id',
    id,
    '--args',
    JSON.stringify({ agents }),
    '--max-agents',
    '20000',
  ]

  try {
    const run = await baton(4, () => httpError(400), ...start('whole'))
    const files = fs.readdirSync(home).filter((name) => name.startsWith('baton.db'))
    const bytes = files.reduce((sum, name) => sum + fs.statSync(path.join(home, name)).size, 0)
    const retry = await baton(0, () => 'ok', 'resume', 'whole', '--retry-failed')
    await baton('SIGKILL', (child) => child.kill('SIGKILL') && hang(), ...start('killed'))
    const resume = await baton(0, () => 'ok', 'resume', 'killed')
    return { ...run, bytes, retry: retry.seconds, resume: resume.seconds, resumeCpu: resume.cpu }
  } finally {
    fs.rmSync(root, { recursive: true })
  }
}

const { runs } = parseArgs({ options: { runs: { type: 'string', default: '3' } } }).values
const samples = { 1000: [], 10000: [] }
for (let run = 0; run < Number(runs); run++)
  for (const agents of [1000, 10_000]) samples[agents].push(await measure(agents))
await model.close()

const median = (agents, key) =>
  samples[agents].map((sample) => sample[key]).sort((a, b) => a - b)[samples[agents].length >> 1]
const perAgent = (key, scale) => [10_000, 1000].map((agents) => (median(agents, key) * scale) / agents)
const rows = [
  ['Resume with one call left, against the run (s)', median(10_000, 'resume'), median(10_000, 'seconds'), 0.1],
  ['The same, in CPU (s)', median(10_000, 'resumeCpu'), median(10_000, 'cpu')],
  ['--retry-failed of one call, against the run (s)', median(10_000, 'retry'), median(10_000, 'seconds')],
  ['Time an agent, 10,000 against 1,000 (ms)', ...perAgent('seconds', 1000), 1.3],
  ['CPU an agent, 10,000 against 1,000 (ms)', ...perAgent('cpu', 1000)],
  ['Store an agent, 10,000 against 1,000 (KB)', ...perAgent('bytes', 1 / 1024), 1.3],
  ['Peak memory, 10,000 against 1,000 (MB)', median(10_000, 'megabytes'), median(1000, 'megabytes')],
]
console.log(`Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0].model}`)
for (const [title, figure, baseline, most] of rows) {
  const ratio = figure / baseline
  const columns = [figure, baseline, ratio].map((value) => value.toFixed(2).padStart(8)).join('')
  console.log(`${title.padEnd(48)}${columns}x${most ? `  at most ${most}x: ${ratio <= most ? 'met' : 'MISSED'}` : ''}`)
  if (ratio > most) process.exitCode = 1
}
