import fs from 'node:fs'
import path from 'node:path'
import Database from 'better-sqlite3'
import { describe, expect, onTestFinished, test } from 'vitest'
import { API_KEY, range, temporaryFolder, world } from '../../test/world.ts'
import { hang, toolCall } from '../testing/index.ts'
import { encode } from './rows.ts'
import { openSqliteStore } from './sqlite.ts'
import { explain, MIGRATIONS, openDatabase } from './sqlite-file.ts'
import { storeContract } from './store.cases.ts'

describe('SQLite', () =>
  storeContract(async () => {
    const home = temporaryFolder()
    const views = [await openSqliteStore(home), await openSqliteStore(home)]
    onTestFinished(() => Promise.all(views.map((store) => store.close())))
    return views
  }))

function tamper(w, statement) {
  const db = new Database(path.join(w.home, 'baton.db'))
  db.function('encode', (json) => encode({ ...JSON.parse(json), crc: undefined }))
  db.exec(statement)
  db.close()
}

async function pausedRun() {
  const w = await world((q) => (q.step < 2 ? toolCall('read', { path: 'README.md' }) : 'done'))
  expect((await w.run('Go.', { id: 'r', maxSteps: 1 })).status).toBe('paused')
  return w
}

test('an older store is migrated with its rows, and a failed migration changes nothing', async () => {
  const file = path.join(temporaryFolder(), 'baton.db')
  ;(await openDatabase(file)).exec("INSERT INTO runs VALUES (1, 'old', 0, NULL, '{}')").close()
  const next = "ALTER TABLE runs ADD COLUMN note TEXT DEFAULT 'new'"
  await expect(openDatabase(file, [...MIGRATIONS, next, 'not SQL'])).rejects.toMatchObject({ code: 'store' })
  const db = await openDatabase(file, [...MIGRATIONS, next])
  expect(db.prepare('SELECT id, note FROM runs').all()).toEqual([{ id: 'old', note: 'new' }])
  db.close()
})

test('a driver that cannot be loaded is to be rebuilt', () => {
  const nativeBinding = path.join(temporaryFolder(), 'better_sqlite3.node')
  fs.writeFileSync(nativeBinding, 'no program')
  expect.assertions(1)
  try {
    new Database(':memory:', { nativeBinding })
  } catch (error) {
    expect(explain(error, 'baton.db').message).toContain('npm rebuild better-sqlite3')
  }
})

test('a newer store is refused untouched', async () => {
  const home = temporaryFolder()
  const file = path.join(home, 'baton.db')
  ;(await openDatabase(file, [...MIGRATIONS, 'CREATE TABLE later (x)'])).close()
  const before = fs.readFileSync(file)
  await expect(openSqliteStore(home)).rejects.toThrow(/Upgrade Baton/)
  expect(fs.readFileSync(file).equals(before)).toBe(true)
})

test('a file that is not a store is named and left alone', async () => {
  const w = await world()
  w.write(path.join(w.home, 'baton.db'), 'something else entirely, and long enough to have a header')
  const { code, err } = await w.cli('ls')
  expect([code, err]).toEqual([2, expect.stringMatching(/baton\.db.*damaged.*backup/)])
  expect(w.read(path.join(w.home, 'baton.db'))).toMatch(/^something else/)
})

test('several processes can meet a new store at once', async () => {
  const w = await world()
  const ended = await Promise.all(range(5, (n) => w.cli('run', 'Go.', '--id', `r${n}`)))
  expect(ended.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0])
})

test('the store is private to its user and holds no key', async () => {
  const w = await pausedRun()
  expect(fs.statSync(w.home).mode & 0o077).toBe(0)
  const files = fs.readdirSync(w.home).filter((name) => name.startsWith('baton.db'))
  expect(files).toContain('baton.db-wal')
  for (const name of files) expect(fs.statSync(path.join(w.home, name)).mode & 0o077).toBe(0)
  await w.baton.close()
  expect(fs.readFileSync(path.join(w.home, 'baton.db')).includes(API_KEY)).toBe(false)
})

test.each(["UPDATE runs SET record = 'garbage'", "UPDATE tasks SET record = '{\"cut'", 'DELETE FROM tasks'])(
  'a broken index falls back to the log: %s',
  async (statement) => {
    const w = await pausedRun()
    const before = await w.baton.status('r')
    tamper(w, statement)
    expect(await w.baton.status('r')).toMatchObject({ status: 'paused', usage: before.usage, tasks: [{ id: 'r' }] })
    expect((await w.resume('r', { maxSteps: 5 })).result).toBe('done')
    expect(w.model.requests.map(({ step }) => step)).toEqual([0, 1, 2])
  },
)

test.each([
  ["UPDATE events SET data = 'x' WHERE data LIKE '%agent.reply%'", /Event \d+ of the run r cannot be read/],
  [
    "DELETE FROM events WHERE data LIKE '%agent.reply%'",
    /damaged at event \d+ \(agent\.result\) of r: event \d+ is missing/,
  ],
  ["UPDATE events SET data = replace(data, 'Sample', 'Simple')", /Event \d+ of the run r cannot be read/],
  ["DELETE FROM events WHERE data LIKE '%agent.limit%'", /log of r is missing its event \d+/],
  [
    "UPDATE events SET data = encode(json_set(data, '$.call', 'other')) WHERE data LIKE '%agent.result%'",
    /agent\.result.*no such call/,
  ],
])('replay stops at a bad event, names it and spends nothing: %s', async (statement, message) => {
  const w = await pausedRun()
  w.model.script = hang
  tamper(w, statement)
  const { status, reason } = await w.resume('r')
  expect([status, reason.code, reason.message]).toEqual(['paused', 'infra', expect.stringMatching(message)])
  expect(w.model.requests).toHaveLength(1)
})

test('a run that cannot be read is listed as damaged, beside the others', async () => {
  const w = await pausedRun()
  tamper(w, "UPDATE runs SET record = ''; UPDATE events SET data = '' WHERE seq = 2")
  await w.run('Go.', { id: 'whole' })
  expect((await w.baton.list()).map(({ run, reason }) => [run, reason?.code])).toEqual([
    ['whole', undefined],
    ['r', 'damaged'],
  ])
})

test('the list says that a run is owned only while its owner holds it', async () => {
  const store = await openSqliteStore((await pausedRun()).home)
  onTestFinished(store.close)
  const lease = await store.claim('r')
  expect(await store.runs()).toMatchObject([{ id: 'r', owned: true }])
  await lease.release()
  expect(await store.runs()).toMatchObject([{ id: 'r', owned: false }])
})
