// npm run bench -- [--rounds N] [PART...]
// Prints the tables of docs/performance.md, and exits 1 if a target is missed. It needs Linux.
import { spawnSync } from 'node:child_process'
import os from 'node:os'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'

const PARTS = [
  ...['features', 'strain', 'protocols', 'bills', 'views', 'workflows', 'commands', 'goals', 'git'],
  ...['vendors', 'mcp', 'dashboard', 'cluster'],
]

const { values, positionals } = parseArgs({ options: { rounds: { type: 'string' } }, allowPositionals: true })
const unknown = positionals.find((name) => !PARTS.includes(name))
if (unknown) throw new Error(`There is no part ${unknown}. Choose from: ${PARTS.join(', ')}.`)

const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model.trim()}`
console.log(`Node ${process.versions.node} on ${machine}, at a load of ${os.loadavg()[0].toFixed(1)} beforehand.`)

// Each in a process of its own, so that none inherits another's heap.
for (const name of positionals.length ? positionals : PARTS) {
  const began = performance.now()
  const file = fileURLToPath(new URL(`parts/${name}.mjs`, import.meta.url))
  const env = { ...process.env, BATON_BENCH_ROUNDS: values.rounds }
  if (spawnSync(process.execPath, [file], { env, stdio: 'inherit' }).status !== 0) process.exitCode = 1
  console.error(`(${name} took ${Math.round((performance.now() - began) / 1000)} s)`)
}
