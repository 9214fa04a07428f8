// npm run build && node bench/cluster.mjs [--runs N] [store|start|workers|writes|files]...
//
// What the cluster costs, on a PostgreSQL server of its own with `fsync` on, against the scripted model. It exits 1 if
// a target is missed.
import { execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { createBaton } from 'baton-agents'
import { startScriptedModel, toolCall } from 'baton-agents/testing'
import { POSTGRES, sql, startPostgres } from '../test/postgres.mjs'

const BIN = fileURLToPath(new URL('../dist/baton.js', import.meta.url))
const { values, positionals } = parseArgs({
  options: { runs: { type: 'string', default: '5' } },
  allowPositionals: true,
})

const range = (length) => Array.from({ length }, (_, index) => index)
const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)]
const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`
const fanOut = (agents) => `await parallel(Array.from({ length: ${agents} }, (_, i) => () => agent('Item ' + i)))`

async function timed(work) {
  const started = performance.now()
  await work()
  return performance.now() - started
}

function report(line, isMet = true) {
  console.log(`${line}${isMet ? '' : '  MISSED'}`)
  if (!isMet) process.exitCode = 1
}

/** Lends `use` a repository, an empty store and ways to start Baton there. */
async function inWorld(url, use) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-bench-'))
  const home = `${cwd}-home`
  const env = { PATH: process.env.PATH, HOME: home, BATON_HOME: home, BATON_DATABASE_URL: url }
  Object.assign(env, { BATON_MODEL: 'compat/scripted', BATON_BASE_URL: model.url })
  execFileSync('git', ['init', '-q'], { cwd, env })
  fs.writeFileSync(path.join(cwd, 'README.md'), 'Some text that an agent reads.\n'.repeat(64))
  const baton = createBaton({ cwd, env })
  const children = []
  function start(...args) {
    const child = spawn(process.execPath, [BIN, ...args], { cwd, env, stdio: ['ignore', 'ignore', 'pipe'] })
    children.push({ child, closed: once(child, 'close') })
    child.stderr.resume()
    return children.at(-1)
  }
  async function cli(...args) {
    const [code] = await start(...args).closed
    if (code !== 0) throw new Error(`baton ${args.join(' ')} exited with ${code}`)
  }
  const worker = (...flags) => once(start('worker', ...flags).child.stderr, 'data')
  try {
    return await use({ cwd, baton, cli, worker })
  } finally {
    for (const { child } of children) child.kill()
    await Promise.all([baton.close(), ...children.map(({ closed }) => closed)])
    for (const folder of [cwd, home]) fs.rmSync(folder, { recursive: true, force: true })
  }
}

async function completion({ result }) {
  const { run, status, reason } = await result
  if (status !== 'completed') throw new Error(`${run} is ${status}: ${reason.message}`)
}

const SCENARIOS = {
  async store() {
    model.script = () => 'ok'
    const times = { sqlite: [], postgres: [] }
    for (const _ of range(values.runs))
      for (const [name, url] of Object.entries({ sqlite: undefined, postgres: await server.database() }))
        await inWorld(url, async ({ cwd, cli }) => {
          fs.writeFileSync(path.join(cwd, 'flow.js'), fanOut(1000))
          await cli('ls')
          times[name].push(await timed(() => cli('workflow', 'flow.js')))
        })
    const [sqlite, postgres] = [median(times.sqlite), median(times.postgres)]
    const ratio = postgres / sqlite
    report(
      `1,000 agents: ${seconds(postgres)} on PostgreSQL, ${seconds(sqlite)} on SQLite: ${ratio.toFixed(2)}x (at most 2x)`,
      ratio <= 2,
    )
  },

  start: async () =>
    inWorld(await server.database(), async ({ baton, worker }) => {
      await worker()
      const times = []
      for (const _ of range(20)) {
        await sleep(Math.random() * 1000)
        const started = performance.now()
        model.script = () => void times.push(performance.now() - started)
        await completion(await baton.run('Go.', { detach: true }))
      }
      const worst = Math.max(...times)
      report(
        `From queueing to an idle worker's first request: ${seconds(median(times))}, at worst ${seconds(worst)} of 20 (at most 1 s)`,
        worst <= 1000,
      )
    }),

  async workers() {
    const measure = async (count) =>
      inWorld(await server.database(), async ({ baton, worker }) => {
        model.script = () => sleep(200, 'ok')
        const runs = []
        for (const _ of range(200)) runs.push(await baton.run('Go.', { detach: true }))
        return timed(async () => {
          await Promise.all(range(count).map(() => worker('--max-runs', '1')))
          for (const run of runs) await completion(run)
        })
      })
    const [one, four] = [await measure(1), await measure(4)]
    report(
      `200 runs, one at a time each: ${seconds(four)} on four workers, ${seconds(one)} on one: ${(one / four).toFixed(2)}x (at least 3x)`,
      one / four >= 3,
    )
  },

  /** One agent alone is the worst case: nothing shares its commits. */
  async writes() {
    const STEPS = 400
    const url = await server.database()
    const position = async () =>
      (await sql(url, "SELECT txid_current()::int AS commits, (pg_current_wal_lsn() - '0/0')::float AS bytes"))[0]
    model.script = ({ step }) => (step < 20 ? toolCall('read', { path: 'README.md' }) : 'ok')
    await inWorld(url, async ({ baton }) => {
      await baton.list()
      const before = await position()
      for (const _ of range(STEPS / 20)) await completion(await baton.run('Go.'))
      const after = await position()
      const each = (name) => (after[name] - before[name]) / STEPS
      report(
        `A step that reads 2 KB: ${each('commits').toFixed(2)} commits, ${(each('bytes') / 1000).toFixed(1)} KB of write-ahead log`,
      )

      // One client for each run, each sending what a step's commit does.
      const script = path.join(os.tmpdir(), `baton-bench-${process.pid}.sql`)
      fs.writeFileSync(
        script,
        `WITH run AS (UPDATE baton.runs SET record = record || '', commits = commits + 1 WHERE key = :client_id + 1 RETURNING key, commits),
           task AS (UPDATE baton.tasks SET record = record || '' WHERE run = :client_id + 1 AND n = 0)
         INSERT INTO baton.events SELECT key, 1000 + commits * 100 + seq, task, data || '' FROM run, baton.events
         WHERE events.run = :client_id + 1 AND seq BETWEEN 7 AND 9`,
      )
      const said = execFileSync(path.join(POSTGRES, 'pgbench'), [
        '-n',
        '-M',
        'prepared',
        '-c',
        '16',
        '-T',
        '5',
        '-f',
        script,
        url,
      ])
      fs.rmSync(script)
      report(`The database takes ${/tps = (\d+)/.exec(said)[1]} such commits a second from 16 runs`)
    })
  },

  files: async () =>
    inWorld(await server.database(), async ({ cwd, baton, worker }) => {
      for (const n of range(5000)) {
        fs.mkdirSync(path.join(cwd, `${n % 50}`), { recursive: true })
        fs.writeFileSync(path.join(cwd, `${n % 50}`, `${n}`), randomBytes(5000).toString('hex'))
      }
      const asked = []
      model.script = ({ step }) =>
        asked.push(performance.now()) <= 20 ? toolCall('write', { path: 'note', content: `${step}` }) : 'ok'
      await worker()
      let run
      const queueing = await timed(async () => (run = await baton.run('Go.', { detach: true })))
      const queued = performance.now()
      await completion(run)
      const step = median(asked.slice(1).map((at, n) => at - asked[n]))
      report(
        `5,000 files of 50 MB: ${seconds(queueing)} to queue, ${seconds(asked[0] - queued)} to check out, ${seconds(step)} a step that writes`,
      )
    }),
}

const server = await startPostgres({ fsync: true })
const model = await startScriptedModel(() => 'ok', { record: false })
try {
  for (const name of positionals.length ? positionals : Object.keys(SCENARIOS)) await SCENARIOS[name]()
} finally {
  await Promise.all([server.remove(), model.close()])
}
