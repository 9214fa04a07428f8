import { expect, test } from 'vitest'
import { until } from '../../test/world.ts'
import { LIMITS } from '../kernel/limits.ts'
import { Run } from '../kernel/run.ts'

const SETTINGS = { cwd: '/', limits: {} }
const ROOT = { kind: 'test', label: 'root', spec: {} }

/** What every store does. `twoViews()` gives an empty store twice, as two processes would each open it. */
export function storeContract(twoViews) {
  async function withRun(id = 'r') {
    const [store, other] = await twoViews()
    await Run.create(store, id, SETTINGS, ROOT)
    const { record } = await store.run(id)
    const [task] = await store.tasks(id)
    const said = (seq, text = 'hello', of = id) => ({ type: 'said', level: 'info', text, task: of, n: 1, seq, at: 1 })
    const batch = (events, more) => ({ events, run: record, tasks: [], handled: [], ...more })
    return { store, other, record, task, said, batch }
  }

  test('a new run has its first events and no owner', async () => {
    const { other } = await withRun()
    expect(await other.run('r')).toMatchObject({ id: 'r', owned: false, record: { label: 'root', state: 'queued' } })
    expect((await other.events('r')).map(({ type }) => type)).toEqual(['run.configured', 'created'])
    expect(await other.run('another')).toBeUndefined()
  })

  test('a run’s record has its own limits, and the usual ones', async () => {
    const [store] = await twoViews()
    const limits = { ...LIMITS, jobsPerOwner: 1 }
    await Run.create(store, 'r', { ...SETTINGS, limits }, ROOT)
    expect((await store.run('r')).record.settings.limits).toEqual(limits)
  })

  test('an id that exists is refused, and the first run is untouched', async () => {
    const { store, other } = await withRun()
    await expect(Run.create(other, 'r', SETTINGS, { ...ROOT, label: 'second' })).rejects.toMatchObject({
      code: 'exists',
    })
    expect((await store.run('r')).record.label).toBe('root')
  })

  test('runs are listed newest first, and keep their events apart', async () => {
    const { store } = await withRun('first')
    await Run.create(store, 'second', SETTINGS, ROOT)
    expect((await store.runs()).map(({ id }) => id)).toEqual(['second', 'first'])
    expect((await store.events('second')).map(({ task }) => task)).toEqual(['', 'second'])
  })

  test('events are read by task, after a point and up to a limit', async () => {
    const { store, other, said, batch } = await withRun()
    const lease = await store.claim('r')
    await lease.commit(batch([said(3), said(4, 'x', 'r.1'), said(5), said(6)]))
    const seqs = async (query) => (await other.events('r', query)).map(({ seq }) => seq)
    expect(await seqs({ task: 'r' })).toEqual([2, 3, 5, 6])
    expect(await seqs({ after: 3, limit: 2 })).toEqual([4, 5])
    expect(await seqs({ task: 'r', after: 3, limit: 1 })).toEqual([5])
    await lease.release()
  })

  test('events are read by type, whatever the order of their fields and whatever they hold', async () => {
    const { store, other, said, batch } = await withRun()
    const lease = await store.claim('r')
    const { type, ...rest } = said(4)
    await lease.commit(batch([said(3), { ...rest, type }, { ...said(5), type: 'noted', facts: { type: 'said' } }]))
    const seqs = async (query) => (await other.events('r', query)).map(({ seq }) => seq)
    expect(await seqs({ type: 'said' })).toEqual([3, 4])
    expect(await seqs({ type: 'noted', task: 'r', limit: 1 })).toEqual([5])
    await lease.release()
  })

  test('any text comes back as it went in', async () => {
    const { store, other, said, batch } = await withRun()
    const lease = await store.claim('r')
    const event = said(3, "NUL \0, half a pair \ud83d, é 日本 🎉 '); DROP TABLE events; --")
    await lease.commit(batch([event]))
    expect(await other.events('r', { after: 2 })).toEqual([event])
    await lease.release()
  })

  test('siblings that are alike come as one crowd, and a task with something of its own comes alone', async () => {
    const { store, other, task, batch } = await withRun()
    const usage = { ...task.usage, inputTokens: 2 ** 32, outputTokens: 1 }
    const done = (startedAt, more) => ({ status: 'completed', usage, startedAt, endedAt: startedAt + 5, ...more })
    const odd = { facts: { phase: 'NUL \0, half a pair \ud83d' } }
    const children = [
      ...[done(1.8e12 + 20), done(1.8e12), done(1.8e12 + 10)],
      ...[{}, {}],
      ...[done(1, odd), done(2, odd)],
      ...[{ status: 'failed' }, { status: 'failed' }, { status: 'running' }, { startedAt: 1 }],
      ...[done(1, { replaced: true }), done(1, { facts: { outputFile: 'x' } })],
      ...[done(1), done(1, { parent: 'r.14' })],
    ].map((more, n) => ({ ...task, id: `r.${n + 1}`, parent: 'r', ...more }))
    const lease = await store.claim('r')
    await lease.commit(batch([], { tasks: children.map(({ id }) => ({ ...task, id, parent: 'r' })) }))
    await lease.commit(batch([], { tasks: children }))
    await lease.release()

    const crowds = await other.crowds('r')
    expect(crowds.map(({ id, crowd }) => (crowd ? `${id} x${crowd.size}` : id))).toEqual([
      ...['r', 'r.1 x3', 'r.4 x2', 'r.6 x2'],
      ...['r.8', 'r.9', 'r.10', 'r.11', 'r.12', 'r.13', 'r.14', 'r.15'],
    ])
    const crowd = { size: 3, tokens: 3 * 2 ** 32 + 3, startedAt: 1.8e12, endedAt: 1.8e12 + 25 }
    expect(crowds[1]).toEqual({ ...children[0], crowd })
    expect(crowds[2].crowd).toEqual({ size: 2, tokens: 0 })
    expect(await other.crowds('another')).toEqual([])
  })

  test('task records are replaced, and come in order of creation', async () => {
    const { store, other, task, batch } = await withRun()
    const lease = await store.claim('r')
    const children = Array.from({ length: 11 }, (_, n) => ({ ...task, id: `r.${11 - n}`, parent: 'r' }))
    await lease.commit(batch([], { tasks: [...children, { ...task, status: 'running' }] }))
    const tasks = await other.tasks('r')
    expect(tasks.map(({ id }) => id)).toEqual(['r', ...children.map(({ id }) => id).reverse()])
    expect(tasks[0].status).toBe('running')
    expect((await other.tasks('r', ['r.10', 'r.x', 'r.2', 'r.99'])).map(({ id }) => id)).toEqual(['r.2', 'r.10'])
    await lease.release()
  })

  test('a batch is stored whole or not at all', async () => {
    const { store, other, record, said, batch } = await withRun()
    const lease = await store.claim('r')
    const mail = await other.post('r', { type: 'pause' })
    const clashing = batch([said(3), said(2)], { run: { ...record, label: 'changed' }, handled: [mail] })
    await expect(lease.commit(clashing)).rejects.toMatchObject({ code: 'store' })
    expect([(await other.events('r')).length, (await other.mail('r')).length]).toEqual([2, 1])
    expect((await other.run('r')).record.label).toBe('root')
    await lease.release()
  })

  test('a run has one owner, until that one lets go', async () => {
    const { store, other } = await withRun()
    const lease = await store.claim('r')
    expect((await other.run('r')).owned).toBe(true)
    for (const each of [store, other]) await expect(each.claim('r')).rejects.toMatchObject({ code: 'owned' })
    await lease.release()
    await until(async () => !(await other.run('r')).owned)
    await (await other.claim('r')).release()
  })

  test('a replaced owner can write nothing, and its leaving does not unseat the new one', async () => {
    const { store, other, said, batch } = await withRun()
    const old = await store.claim('r')
    const lease = await other.claim('r', { takeOver: true })
    await expect(old.commit(batch([said(3)]))).rejects.toMatchObject({ code: 'fenced' })
    await expect(old.commit(batch([]))).rejects.toMatchObject({ code: 'fenced' })
    await old.release()
    expect((await store.run('r')).owned).toBe(true)
    await lease.commit(batch([said(3, 'from the new owner')]))
    expect((await store.events('r')).at(-1).text).toBe('from the new owner')
    await lease.release()
  })

  test('mail stays until a commit handles it, and its ids are never used again', async () => {
    const { store, other, batch } = await withRun()
    const first = await other.post('r', { type: 'pause' })
    const second = await other.post('r', { type: 'cancel', task: 'r' })
    const lease = await store.claim('r')
    expect((await store.mail('r')).map(({ command }) => command.type)).toEqual(['pause', 'cancel'])
    await lease.commit(batch([], { handled: [first, second] }))
    expect(await store.mail('r')).toEqual([])
    expect(await other.post('r', { type: 'pause' })).toBeGreaterThan(second)
    await lease.release()
  })

  test('a run that does not exist cannot be claimed or posted to', async () => {
    const { store } = await withRun()
    await expect(store.claim('nothing')).rejects.toMatchObject({ code: 'not-found' })
    await expect(store.post('nothing', { type: 'pause' })).rejects.toMatchObject({ code: 'not-found' })
  })
}
