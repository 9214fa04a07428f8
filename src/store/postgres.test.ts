import { once } from 'node:events'
import net from 'node:net'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { clusterWorld, usePostgres } from '../../test/cluster.ts'
import { freePort, PASSWORD, sql } from '../../test/postgres.mjs'
import { range, until } from '../../test/world.ts'
import { Run } from '../kernel/run.ts'
import { hang, toolCall } from '../testing/index.ts'
import { openPostgresStore } from './postgres.ts'
import { Database } from './postgres-database.ts'
import { MIGRATIONS, prepareSchema } from './postgres-schema.ts'
import { storeContract } from './store.cases.ts'

const server = usePostgres()

async function open(url, outageMs) {
  const store = await openPostgresStore(url, outageMs)
  onTestFinished(() => store.close())
  return store
}

async function migrate(url, migrations) {
  const db = new Database(url)
  await prepareSchema(db, migrations).finally(() => db.close())
}

async function withRun(store) {
  await Run.create(store, 'r', { cwd: '/', limits: {} }, { kind: 'test', label: 'root', spec: {} })
  const { record } = await store.run('r')
  return (seq) => ({ events: [{ type: 'said', task: 'r', seq }], run: record, tasks: [], handled: [] })
}

/** Passes everything on, except that after `loseAnswerTo` it cuts the connection that next sends that text. */
async function unreliable(url) {
  const through = new URL(url)
  const { port } = through
  let doomed
  const proxy = net.createServer((near) => {
    const far = net.connect(port, '127.0.0.1')
    for (const socket of [near, far]) socket.on('error', () => {}).on('close', () => [near.destroy(), far.destroy()])
    near.pipe(far).pipe(near)
    near.on('data', (bytes) => {
      if (!doomed || !bytes.includes(doomed)) return
      doomed = undefined
      far.unpipe(near).on('data', (answer) => answer.includes('Z\0\0\0\x05I') && near.destroy())
      far.resume()
    })
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void proxy.close())
  through.port = proxy.address().port
  return { url: through.href, loseAnswerTo: (text) => (doomed = text), hasLost: () => doomed === undefined }
}

describe('PostgreSQL', () =>
  storeContract(async () => {
    const url = await server.database()
    return [await open(url), await open(url)]
  }))

test('many can meet a new database at once, and only one of them gets a run', async () => {
  const url = await server.database()
  const stores = await Promise.all(range(8, () => open(url)))
  await withRun(stores[0])
  const claims = await Promise.allSettled(stores.map((store) => store.claim('r')))
  expect(claims.map(({ reason }) => reason?.code ?? 'won').sort()).toEqual([...range(7, () => 'owned'), 'won'])
})

test('an older store is migrated with its rows, a failed migration changes nothing, and a newer one is refused', async () => {
  const url = await server.database()
  await withRun(await open(url))
  const next = "ALTER TABLE baton.runs ADD note text DEFAULT 'new'"
  await expect(migrate(url, [...MIGRATIONS, next, 'not SQL'])).rejects.toMatchObject({ code: 'store' })
  await migrate(url, [...MIGRATIONS, next])
  await expect(openPostgresStore(url)).rejects.toThrow(/Upgrade Baton/)
  expect(await sql(url, 'SELECT id, note, version FROM baton.runs, baton.format')).toEqual([
    { id: 'r', note: 'new', version: MIGRATIONS.length + 1 },
  ])
})

test('the tasks of a store of the first format are read one by one', async () => {
  const url = await server.database()
  await withRun(await open(url))
  await sql(url, 'ALTER TABLE baton.tasks DROP parent, DROP likeness, DROP tokens, DROP started, DROP ended')
  await sql(url, 'UPDATE baton.format SET version = 1')
  const store = await open(url)
  expect(await store.crowds('r')).toEqual([expect.objectContaining({ id: 'r', label: 'root' })])
})

test('a database that cannot hold all text is refused', async () => {
  const url = await server.database("ENCODING 'LATIN1' TEMPLATE template0")
  await expect(openPostgresStore(url)).rejects.toThrow(/ENCODING 'UTF8'/)
})

test('a wrong URL is explained without its password', async () => {
  const url = await server.database()
  const cases = [
    [`${url}&password=SECRET`, /must look like/],
    [`${url} password=SECRET`, /must look like/],
    [url.replace(PASSWORD, 'SECRET'), /password authentication failed.*Check the user/],
    [`${url}x`, /does not exist.*Create the database/],
    [`postgres://baton:SECRET@127.0.0.1:${await freePort()}/db`, /127\.0\.0\.1:\d+\/db.*ECONNREFUSED.*running/],
    ['postgres://baton:12/SECRET@127.0.0.1/db', /percent-encoded/],
    ['postgres://baton:1#SECRET@127.0.0.1/db', /percent-encoded/],
    ['postgres://baton:SECRET@127.0.0.1:port/db', /must look like/],
    ['baton:SECRET@127.0.0.1/db', /must look like/],
  ]
  for (const [wrong, expected] of cases) {
    const error = await openPostgresStore(wrong).catch((error) => error)
    expect([error.message, error.cause]).toEqual([expect.stringMatching(expected), undefined])
    expect(error.message).not.toMatch(new RegExp(`SECRET|${PASSWORD}`))
  }
})

test('a write whose answer was lost is stored once, and counts as done', async () => {
  const line = await unreliable(await server.database())
  const store = await open(line.url)
  async function losing(text, write) {
    line.loseAnswerTo(text)
    const result = await write()
    expect(line.hasLost()).toBe(true)
    return result
  }
  const batch = await losing('run.configured', () => withRun(store))
  const lease = await losing('WITH seen', () => store.claim('r'))
  await losing('said', () => lease.commit(batch(3)))
  await lease.commit(batch(4))
  await losing('pause', () => store.post('r', { type: 'pause' }))
  expect([(await store.events('r')).map(({ seq }) => seq), (await store.mail('r')).length]).toEqual([[1, 2, 3, 4], 1])
})

test('a worker takes over from an earlier assignment, but not from a later one or from a person', async () => {
  const store = await open(await server.database())
  const batch = await withRun(store)
  const claimAs = (worker, time) => store.claimAs('r', { worker, givenAt: new Date(time) })
  const person = await store.claim('r')
  await expect(claimAs('first', 1)).rejects.toMatchObject({ code: 'owned' })
  await person.release()
  const first = await claimAs('first', 1)
  const third = await claimAs('third', 3)
  await expect(claimAs('second', 2)).rejects.toMatchObject({ code: 'owned' })
  await expect(first.commit(batch(3))).rejects.toMatchObject({ code: 'fenced' })
  const { run, ...rest } = batch(3)
  const away = { ...run, settings: { ...run.settings, cluster: {} } }
  await third.commit({ ...rest, run: away })
  expect(await store.assignments()).toMatchObject([{ run: 'r', worker: 'third' }])
  // A worker that dies after it has closed a run is never replaced.
  await third.commit({ ...batch(4), run: { ...away, state: 'closed' } })
  expect(await store.assignments()).toEqual([])
})

test('a run goes on through a restart of the database, and its owner’s death is then seen at once', async () => {
  let restarted
  const w = await clusterWorld(server, async (q) => {
    if (q.step === 1) {
      await server.crash()
      restarted = server.start()
    }
    return q.step < 2 ? toolCall('read', { path: 'README.md' }) : hang()
  })
  const owner = w.spawn(['run', 'Go.', '--id', 'r'])
  await until(() => w.model.requests.length === 3)
  await restarted
  await expect(w.baton.resume('r')).rejects.toMatchObject({ code: 'owned' })
  await until(async () => (await w.sql('SELECT FROM baton.runs WHERE locked_at > pg_postmaster_start_time()')).length)
  await owner.kill()
  await until(async () => (await w.baton.summary('r')).status === 'interrupted', 5000)
  w.model.script = () => 'done'
  expect((await w.resume('r')).result).toBe('done')
  expect(w.model.requests.map(({ step }) => step)).toEqual([0, 1, 2, 2])
})

test('a database that stays away fails the commit, and says why', async () => {
  const store = await open(await server.database(), 300)
  const batch = await withRun(store)
  const lease = await store.claim('r')
  await server.crash()
  onTestFinished(server.start)
  await expect(lease.commit(batch(3))).rejects.toThrow(/Cannot use PostgreSQL.*Check that it is running/)
})

test('a commit whose answer lay unread while the process was frozen does not prove that it still owns the run', async () => {
  const url = await server.database()
  const [store, other] = [await open(url), await open(url)]
  const batch = await withRun(store)
  const lease = await store.claim('r')
  const query = store.db.query.bind(store.db)
  vi.spyOn(store.db, 'query').mockImplementationOnce(async (...args) => {
    const rows = await query(...args)
    await other.claim('r', { takeOver: true })
    const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 10_000)
    onTestFinished(() => clock.mockRestore())
    return rows
  })
  await expect(lease.commit(batch(3))).rejects.toMatchObject({ code: 'fenced' })
})

test('the driver is loaded only where there is a database', async () => {
  const w = await clusterWorld(server)
  w.write('../loaded.cjs', "process.on('exit', () => console.error(Object.keys(require.cache).join()))")
  const loads = async (env) => {
    const { err } = await w.spawn(['run', 'Go.'], { env: { NODE_OPTIONS: '--require ../loaded.cjs', ...env } }).done
    return err.includes('node_modules/pg/')
  }
  expect([await loads({ BATON_DATABASE_URL: '' }), await loads({})]).toEqual([false, true])
})
