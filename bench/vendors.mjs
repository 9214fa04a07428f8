// What Baton adds to a vendor's own time for one reply, against a model that answers at once.
// After `npm run build`: BATON_TEST_VENDORS=FOLDER node bench/vendors.mjs [RUNS]
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { startScriptedModel } from '../dist/testing.js'
import { pointVendorsAt } from '../test/vendor-setup.mjs'

const TARGET_MS = 100
const BATON = [process.execPath, fileURLToPath(new URL('../dist/baton.js', import.meta.url))]
const runs = Number(process.argv[2] ?? 15)
if (!process.env.BATON_TEST_VENDORS)
  throw new Error('Set BATON_TEST_VENDORS to a folder that .ci/install-vendors filled.')

// Each vendor by itself, in its own sandbox, as a script would start it.
const ALONE = {
  'claude-code': [
    ...['claude', '-p', '--output-format=stream-json', '--verbose', '--permission-mode=acceptEdits'],
    ...['--settings={"sandbox":{"enabled":true}}', 'Go.'],
  ],
  codex: ['codex', 'exec', '--json', '--sandbox=workspace-write', 'Go.'],
}

const root = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-bench-'))
const cwd = path.join(root, 'repo')
const model = await startScriptedModel(() => 'ok')
const env = { PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`, HOME: path.join(root, 'home') }
pointVendorsAt(model.url, env)
execFileSync('git', ['init', '-q', cwd], { env })
fs.writeFileSync(path.join(cwd, 'flow.js'), "return agent('Go.')")

async function time([program, ...args]) {
  const { served } = model
  const start = performance.now()
  const [code] = await once(spawn(program, args, { cwd, env, stdio: 'ignore' }), 'close')
  if (code !== 0 || model.served === served) throw new Error(`${[program, ...args].join(' ')} gave no reply.`)
  return performance.now() - start
}

/** The median of each command. They take turns, so that a busy machine slows them alike. */
async function race(commands) {
  const times = commands.map(() => [])
  for (let round = 0; round <= runs; round++)
    for (const [index, command] of commands.entries()) times[index].push(await time(command))
  return times.map(([_warmUp, ...rest]) => Math.round(rest.sort((a, b) => a - b)[rest.length >> 1]))
}

try {
  console.log(`Median of ${runs} runs, Node ${process.versions.node}. The target is under ${TARGET_MS} ms added.`)
  const [floor] = await race([[...BATON, 'run', 'Go.', '--model', 'compat/scripted', '--base-url', model.url]])
  console.log(`builtin: baton run ${floor} ms`)
  for (const [agent, alone] of Object.entries(ALONE)) {
    const under = (...args) => [...BATON, ...args, '--agent', agent]
    const [own, asRoot, inScript] = await race([alone, under('run', 'Go.'), under('workflow', 'flow.js')])
    const beside = (ms) => `${ms} ms (+${ms - own})`
    console.log(`${agent}: alone ${own} ms, baton run ${beside(asRoot)}, baton workflow ${beside(inScript)}`)
  }
} finally {
  await model.close()
  fs.rmSync(root, { recursive: true, force: true })
}
