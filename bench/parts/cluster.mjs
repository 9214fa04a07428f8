// What the cluster costs, on a PostgreSQL server of its own with `fsync` on.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { toolCall } from 'baton-agents/testing'
import { POSTGRES, sql, startPostgres } from '../../test/postgres.mjs'
import { gaps, inTurn, median, range, timed } from '../harness/measure.mjs'
import { beside, count, heading, size, table, target, time } from '../harness/report.mjs'
import { stepping } from '../harness/scripts.mjs'
import { BIN, completed, fanOut, inWorld } from '../harness/world.mjs'

// What a step's commit does, for one run a client.
const COMMIT = `
  WITH run AS (UPDATE baton.runs SET record = record || '', commits = commits + 1 WHERE key = :client_id + 2 RETURNING key, commits),
    task AS (UPDATE baton.tasks SET record = record || '' WHERE run = :client_id + 2 AND n = 0)
  INSERT INTO baton.events SELECT key, 1000 + commits * 100 + seq, task, data || '' FROM run, baton.events
  WHERE events.run = :client_id + 2 AND seq BETWEEN 7 AND 9`

const inCluster = async (use) => inWorld({ env: { BATON_DATABASE_URL: await server.database() } }, use)
const startWorker = (w, ...flags) => once(w.start([process.execPath, BIN, 'worker', ...flags]).stderr.resume(), 'data')
const queue = (w) => w.baton.run('Go.', { detach: true })

async function store(w) {
  const on = (url) => () => w.cli(fanOut(1000), { env: { BATON_DATABASE_URL: url } })
  const { postgres, sqlite } = await inTurn(3, { postgres: on(w.env.BATON_DATABASE_URL), sqlite: on('') })
  return beside('1,000 agents on PostgreSQL', postgres.ms, 'SQLite', sqlite.ms, { most: 2 })
}

async function pickUp(w) {
  await startWorker(w)
  const times = []
  for (const n of range(10)) {
    // At each point of the worker's polling.
    await sleep(n * 100)
    const began = performance.now()
    w.model.script = ({ at }) => void times.push(at - began)
    await completed(queue(w))
  }
  const worst = Math.max(...times)
  const Measure = 'From queueing to an idle worker’s first request, worst of 10'
  return { Measure, Baton: time(worst), Target: target('at most 1 s', worst <= 1000) }
}

const drain = (workers) => async (w) => {
  w.model.script = () => sleep(200, 'ok')
  const runs = []
  for (const _ of range(200)) runs.push(await queue(w))
  return timed(async () => {
    await Promise.all(range(workers, () => startWorker(w, '--max-runs', '1')))
    for (const run of runs) await completed(run)
  })
}

/** One agent alone is the worst case: nothing shares its commits. */
async function writes(w) {
  const [runs, steps] = [16, 20]
  const url = w.env.BATON_DATABASE_URL
  const position = async () =>
    (await sql(url, "SELECT txid_current()::int AS commits, (pg_current_wal_lsn() - '0/0')::float AS bytes"))[0]
  w.model.script = stepping(steps)
  const before = await position()
  for (const _ of range(runs)) await completed(w.baton.run('Go.'))
  const after = await position()
  const each = (name) => (after[name] - before[name]) / (runs * steps)

  w.write('commit.sql', COMMIT)
  const said = await w.exec([
    path.join(POSTGRES, 'pgbench'),
    ...`-n -M prepared -c ${runs} -T 3 -f commit.sql`.split(' '),
    url,
  ])
  return [
    {
      Measure: 'A step that reads 2 KB',
      Baton: `${each('commits').toFixed(2)} commits, ${size(each('bytes'))} of write-ahead log`,
    },
    { Measure: `Such commits a second, from ${runs} runs`, Baton: count(Number(/tps = (\d+)/.exec(said)[1])) },
  ]
}

async function files(w) {
  for (const n of range(5000)) w.write(`data/${n % 50}/${n}`, randomBytes(5000).toString('hex'))
  const asked = []
  w.model.script = stepping(20, ({ at }) => toolCall('write', { path: 'note', content: `${asked.push(at)}` }))
  await startWorker(w)
  const began = performance.now()
  const run = await queue(w)
  const queued = performance.now()
  await completed(run)
  return [
    { Measure: 'Queueing 5,000 files of 50 MB', Baton: time(queued - began) },
    { Measure: 'Checking them out on a worker', Baton: time(asked[0] - queued) },
    { Measure: 'A step that writes there', Baton: time(median(gaps(asked))) },
  ]
}

heading('Cluster')
const server = await startPostgres({ fsync: true })
try {
  const [one, four] = [await inCluster(drain(1)), await inCluster(drain(4))]
  const scaling = {
    ...beside('200 runs of 200 ms on four workers, one run each at a time', four.ms, 'One worker', one.ms),
    Target: target('at most a third', four.ms * 3 <= one.ms),
  }
  table(
    [await inCluster(store), scaling, await inCluster(pickUp), await inCluster(writes), await inCluster(files)].flat(),
  )
} finally {
  await server.remove()
}
