// What subagents, commands and jobs cost, as whole runs of the built CLI: npm run build && node bench/subagents.mjs
import { execFile, execFileSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { startScriptedModel, toolCall } from '../dist/testing.js'

const BIN = fileURLToPath(new URL('../dist/baton.js', import.meta.url))
const REPORT_USAGE = 'data:text/javascript,process.on("exit",()=>console.log(JSON.stringify(process.resourceUsage())))'

/** Runs one root agent in a new repository and home. */
async function run(script, ...flags) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-bench-')))
  const model = await startScriptedModel(script, { record: false })
  const cwd = path.join(root, 'repository')
  const env = { PATH: process.env.PATH, HOME: root, BATON_MODEL: 'compat/scripted', BATON_BASE_URL: model.url }
  try {
    execFileSync('git', ['init', '-q', cwd], { env })
    const started = performance.now()
    const args = ['--import', REPORT_USAGE, BIN, 'run', 'root', '--json', '--context-window', '2m', ...flags]
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd, env, maxBuffer: 2 ** 26 })
    const [summary, { maxRSS, userCPUTime, systemCPUTime }] = stdout.trim().split('\n').map(JSON.parse)
    const seconds = (performance.now() - started) / 1000
    return { summary, megabytes: maxRSS / 1024, seconds, cpu: (userCPUTime + systemCPUTime) / 1e6 }
  } finally {
    await model.close()
    fs.rmSync(root, { recursive: true, force: true })
  }
}

const show = (what, { megabytes, seconds, cpu }) =>
  console.log(`${what}: peak ${megabytes.toFixed(0)} MB, ${seconds.toFixed(2)} s, ${cpu.toFixed(2)} s of CPU`)

/** No child is answered until all have asked, so all are live at once. */
async function subagents(count) {
  let asked = 0
  let release
  const allLive = new Promise((resolve) => (release = resolve))
  const script = ({ prompt, step }) => {
    if (prompt !== 'root') {
      if (++asked === count) release('ok')
      return allLive
    }
    const start = (_, n) => toolCall('subagent', { prompt: `child ${n}`, background: true })
    return step ? 'noted' : Array.from({ length: count }, start)
  }
  const figures = await run(script, '--concurrency', `${count + 1}`, '--max-agents', `${count + 1}`)
  if (figures.summary.agents.completed !== count + 1) throw new Error('Some subagents did not complete.')
  show(`${count} background subagents at once`, figures)
}

/** From one request to the next, with one command between them. On a busy machine the fastest step says the most. */
async function stepMs(sandbox, steps = 200) {
  const times = []
  const script = ({ at, latest }) => {
    if (times.push(at) > 1 && latest !== 'ran') throw new Error(latest)
    return times.length > steps ? 'done' : toolCall('bash', { command: 'echo ran' })
  }
  await run(script, '--sandbox', sandbox)
  const gaps = times.slice(1).map((at, n) => at - times[n])
  return { median: gaps.sort((a, b) => a - b)[steps >> 1], fastest: gaps[0] }
}

async function job(what, bytes) {
  const command = `yes 'a line of output' | head -c ${bytes}`
  const script = ({ step, transcript }) =>
    step ? `${transcript.includes(`${bytes} bytes are in`)}` : toolCall('bash', { command, background: true })
  const figures = await run(script)
  if (figures.summary.result !== 'true') throw new Error('The job did not print it all.')
  show(`A job that prints ${what}`, figures)
}

console.log(`Node ${process.versions.node}, ${os.availableParallelism()} cores, ${os.platform()}`)
await subagents(1)
await subagents(1000)

const [open, confined] = [await stepMs('full-access'), await stepMs('workspace-write')]
for (const step of ['median', 'fastest']) {
  const [without, within, added] = [open[step], confined[step], confined[step] - open[step]].map((ms) => ms.toFixed(1))
  console.log(`The ${step} step with one command: ${without} ms with no sandbox, ${within} ms in it, ${added} ms more`)
}

await job('1 MB', 1e6)
await job('100 MB', 1e8)
await job('1 GB', 1e9)
await job('4 GB', 4e9)
