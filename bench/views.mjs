// What the terminal's views cost, each beside its baseline. Usage: npm run build && node bench/views.mjs [ROUNDS]
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import pty from '@lydell/node-pty'
import { createBaton } from '../dist/index.js'
import { startScriptedModel } from '../dist/testing.js'

const ROUNDS = Number(process.argv[2] ?? 15)
const BIN = fileURLToPath(new URL('../dist/baton.js', import.meta.url))

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-bench-')))
const cwd = path.join(root, 'work')
const model = await startScriptedModel(() => 'ok', { record: false })
const envFor = (home) => ({
  ...{ PATH: process.env.PATH, HOME: root, BATON_HOME: path.join(root, home) },
  ...{ BATON_MODEL: 'compat/scripted', BATON_BASE_URL: model.url, BATON_API_KEY: 'none' },
})

fs.mkdirSync(cwd)
fs.writeFileSync(
  path.join(cwd, 'flow.js'),
  `for (let part = 0; part < args.parts; part++) {
    phase('Part ' + part)
    await parallel(Array.from({ length: 1000 }, (_, n) => () => agent('Mend src/' + part + '/file-' + n + '.ts')))
  }`,
)
// Every process that is timed, the bare one too, reports its own CPU time as it exits.
const REPORT = path.join(root, 'report.cjs')
const USED = path.join(root, 'used')
fs.writeFileSync(
  REPORT,
  `if (require('node:worker_threads').isMainThread) process.on('exit', () => {
    const { user, system } = process.cpuUsage()
    require('node:fs').writeFileSync(${JSON.stringify(USED)}, String((user + system) / 1000))
  })`,
)

async function timed(args, home, { terminal = false } = {}) {
  const options = { cwd, env: envFor(home) }
  const argv = ['--require', REPORT, ...args]
  const began = performance.now()
  const [code] = terminal
    ? await new Promise((resolve) =>
        pty
          .spawn(process.execPath, argv, { ...options, cols: 120, rows: 40, name: 'xterm-256color' })
          .onExit(({ exitCode }) => resolve([exitCode])),
      )
    : await once(spawn(process.execPath, argv, { ...options, stdio: 'ignore' }), 'exit')
  if (code !== 0) throw new Error(`${args.join(' ')} exited with ${code}`)
  return { wall: performance.now() - began, cpu: Number(fs.readFileSync(USED, 'utf8')) }
}

/** Takes turns, so that a busy machine slows all alike. The first contestant is the baseline. */
async function compare(title, contestants) {
  const samples = Object.keys(contestants).map(() => [])
  for (let round = 0; round < ROUNDS; round++)
    for (const [index, run] of Object.values(contestants).entries()) samples[index].push(await run())
  const median = (index, key) => samples[index].map((each) => each[key]).sort((a, b) => a - b)[ROUNDS >> 1]
  const figure = (index, key) =>
    `${key} ${median(index, key).toFixed(0).padStart(5)} ms ${(median(index, key) / median(0, key)).toFixed(2)}x`
  console.log(`\n${title}`)
  for (const [index, name] of Object.keys(contestants).entries())
    console.log(`  ${name.padEnd(34)}${figure(index, 'wall')}   ${figure(index, 'cpu')}`)
}

const workflow = (parts, ...flags) => [BIN, 'workflow', 'flow.js', '--args', JSON.stringify({ parts }), ...flags]

try {
  console.log(`Node ${process.version}, ${os.availableParallelism()} cores, median of ${ROUNDS}`)
  await timed(workflow(10, '--id', 'big', '--max-agents', '10000'), 'big')
  const baton = createBaton({ cwd, env: envFor('many') })
  for (let n = 0; n < 1000; n++) await (await baton.run(`Task ${n}`)).result
  await baton.close()

  await compare('Reading (target: 3x a bare start)', {
    'node -e 0': () => timed(['-e', '0'], 'big'),
    'ls, 1 run': () => timed([BIN, 'ls'], 'big'),
    'status, 10,000 tasks': () => timed([BIN, 'status', 'big'], 'big'),
    'status --json, 10,000 tasks': () => timed([BIN, 'status', 'big', '--json'], 'big'),
    'ls, 1,000 runs': () => timed([BIN, 'ls'], 'many'),
    'ls --json, 1,000 runs': () => timed([BIN, 'ls', '--json'], 'many'),
  })
  await compare('A run of 1,000 agents (target: 1.10x)', {
    'plain lines': () => timed(workflow(1), 'live'),
    'live tree, 120 by 40': () => timed(workflow(1), 'live', { terminal: true }),
  })
} finally {
  await model.close()
  fs.rmSync(root, { recursive: true })
}
