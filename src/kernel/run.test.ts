// The kernel knows no kind, so these tests bring their own: a task's spec names the function that it runs.
import { expect, onTestFinished, test, vi } from 'vitest'
import { range, temporaryFolder, until } from '../../test/world.ts'
import { openSqliteStore } from '../store/sqlite.ts'
import { BatonError } from './errors.ts'
import { LIMITS } from './limits.ts'
import { foldRun } from './replay.ts'
import { Run } from './run.ts'
import { completed, hasEnded } from './values.ts'

const SETTINGS = { concurrency: 4, budgetTokens: null, budgetUsd: null, budgetTimeMs: null, limits: LIMITS }
const USAGE = { inputTokens: 9, cachedInputTokens: 0, outputTokens: 1, costUsd: 0.5 }
const plan = (name, more) => ({ kind: 'test', label: name, spec: name, ...more })
const forever = (task) => task.when(() => false)
const letter = (text, more) => ({ text, delivery: 'turn', ...more })

async function kernel(bodies, { inbox = 'messages', ...settings } = {}) {
  const store = await openSqliteStore(temporaryFolder())
  onTestFinished(() => store.close())
  await Run.create(store, 'r', { ...SETTINGS, ...settings }, plan('root'))
  const kinds = { test: { inbox, run: async (task) => completed((await bodies[task.spec](task)) ?? null) } }
  const k = {
    store,
    kinds,
    async begin(changes) {
      const run = await Run.claim(store, 'r')
      return { run, done: run.work(kinds, { ...run.settings, ...changes }).then(() => run.record) }
    },
    work: async (changes) => (await k.begin(changes)).done,
    types: async (task) => (await store.events('r', { task })).map(({ type }) => type),
    statuses: async () => (await store.tasks('r')).map(({ status }) => status),
  }
  return k
}

test('a child is found again by its key, and never started twice', async () => {
  const child = vi.fn(() => 'from the child')
  let first = true
  const k = await kernel({
    child,
    async root(task) {
      const { outcome } = await task.wait(task.spawn('a', plan('child')))
      if (first) await task.pause({ code: 'blocked', message: 'Once.' })
      return outcome.value
    },
  })
  expect((await k.work()).pause.code).toBe('blocked')
  first = false
  expect((await k.work()).outcome.value).toBe('from the child')
  expect(child).toHaveBeenCalledOnce()
})

test('the stored records are the fold of the log', async () => {
  const k = await kernel({
    child: (task) => task.request(async () => task.spend(USAGE, 'm')),
    broken: () => Promise.reject(new BatonError('invalid', 'No.')),
    root: (task) =>
      Promise.all(['child', 'child', 'broken'].map((name, n) => task.wait(task.spawn(`${n}`, plan(name))))).then(
        () => 1,
      ),
  })
  await k.work()
  const folded = JSON.parse(JSON.stringify(foldRun('r', await k.store.events('r'))))
  expect(folded).toEqual({ run: (await k.store.run('r')).record, tasks: await k.store.tasks('r') })
  expect(folded.run).toMatchObject({ usage: { costUsd: 1 }, tallies: { test: { total: 4, completed: 3, failed: 1 } } })
})

test('an event that cannot come next is not written', async () => {
  const k = await kernel({ root: (task) => task.write({ type: 'heard', messages: [7] }) })
  expect((await k.work()).outcome.reason.message).toMatch(/not in the inbox/)
  expect(await k.types('r')).toEqual(['created', 'ended'])
})

test('a log with a gap, or with a task that ends twice, does not replay', async () => {
  const k = await kernel({ child: () => 'done', root: (task) => task.wait(task.spawn('a', plan('child'))) })
  await k.work()
  const events = await k.store.events('r')
  const opened = events.findIndex(({ type }) => type === 'run.opened')
  expect(() => foldRun('r', events.toSpliced(opened, 1))).toThrow(`the run’s event ${opened + 1} is missing`)
  const ended = events.findLast(({ type }) => type === 'ended')
  const again = { ...ended, n: ended.n + 1, seq: events.length + 1 }
  expect(() => foldRun('r', [...events, again])).toThrow(/\(ended\) of r: the task has ended already/)
})

test('times never run backwards', async () => {
  const k = await kernel({ root: (task) => task.say('after the jump') })
  const now = vi.spyOn(Date, 'now').mockReturnValue(1)
  await k.work()
  now.mockRestore()
  const times = (await k.store.events('r')).map(({ at }) => at)
  expect(times).toEqual(times.toSorted())
  expect(Math.min(...times)).toBeGreaterThan(1)
})

test('a request starts only once what came before it is committed', async () => {
  const k = await kernel({
    root(task) {
      task.say('first')
      return task.request(() => k.types('r'))
    },
  })
  expect((await k.work()).outcome.value).toEqual(['created', 'said'])
})

test('when the store cannot be written, nothing more is spent and the run says why', async () => {
  const spend = vi.fn()
  const k = await kernel({ root: (task) => task.request(spend) })
  const full = {
    ...k.store,
    claim: async (id) => ({ ...(await k.store.claim(id)), commit: () => Promise.reject(new Error('disk full')) }),
  }
  const run = await Run.claim(full, 'r')
  await run.work(k.kinds)
  expect([run.broken.message, spend.mock.calls.length]).toEqual(['disk full', 0])
  expect((await k.work()).outcome.status).toBe('completed')
})

/** Leaves the log as an owner does that writes these events for the root, and dies. */
async function crashAfter({ store }, ...drafts) {
  const run = await Run.claim(store, 'r')
  if (run.record.state === 'open') run.tree.writeRun({ type: 'run.lost' })
  run.tree.writeRun({ type: 'run.opened' })
  for (const draft of drafts) await run.tree.use('r', (root) => run.tree.write(root, draft))
  await run.commit()
  await run.release()
}

test('any number of crashes is borne while each owner gets a reply', async () => {
  const k = await kernel({ root: () => 'done' })
  for (const _ of range(8)) await crashAfter(k, { type: 'spent', usage: USAGE, model: 'm' })
  expect((await k.work()).outcome.value).toBe('done')
})

test('five crashes with no progress pause the run, and a person can try again', async () => {
  const root = vi.fn(() => 'done')
  const k = await kernel({ root })
  for (const _ of range(5)) await crashAfter(k)
  expect((await k.work()).pause).toMatchObject({ code: 'infra', message: expect.stringContaining('5 times') })
  expect(root).not.toHaveBeenCalled()
  expect((await k.work()).outcome.value).toBe('done')
})

test('an ending and its notice are one commit', async () => {
  const k = await kernel(
    {
      child: () => Promise.reject(new Error('a bug')),
      async root(task) {
        task.spawn('a', plan('child'))
        await task.when(() => task.inbox.length > 0)
        task.hear(task.inbox)
      },
    },
    { inbox: 'notices' },
  )
  const batches = []
  const claim = async (id) => {
    const lease = await k.store.claim(id)
    return { ...lease, commit: (batch) => lease.commit(batch).then(() => batches.push(batch.events)) }
  }
  await (await Run.claim({ ...k.store, claim }, 'r')).work(k.kinds)
  const batch = batches.find((events) => events.some(({ type, task }) => type === 'ended' && task === 'r.1'))
  expect(batch.find(({ notice }) => notice).notice).toMatchObject({ task: 'r.1', outcome: { status: 'failed' } })
})

test('a fault inside a task is a value, with a short diagnostic that quotes nothing', async () => {
  const error = new TypeError(`<content> ${'x'.repeat(9000)}`)
  error.stack += '\n    at déjà (vu.ts:1:1)'.repeat(1000)
  const k = await kernel({ root: () => Promise.reject(error) })
  const { code, diagnostic } = (await k.work()).outcome.reason
  expect([code, diagnostic]).toEqual(['internal', expect.stringContaining('run.test.ts')])
  expect(diagnostic).not.toContain('<content>')
  expect(Buffer.byteLength(diagnostic)).toBeLessThanOrEqual(4096)
})

test('a wait is bound to the input that it answers, and a repeated send is accepted once', async () => {
  const k = await kernel({
    child(task) {
      const [next] = task.inbox
      task.hear([next])
      return `re: ${next.text}`
    },
    async root(task) {
      const id = task.spawn('a', plan('child', { input: letter('one') }))
      const sent = await Promise.all(['two', 'three', 'two'].map((text) => task.send(id, letter(text, { key: text }))))
      return Promise.all([0, ...sent].map(async (input) => (await task.wait(id, input)).outcome.value))
    },
  })
  expect((await k.work()).outcome.value).toEqual(['re: one', 're: two', 're: three', 're: two'])
})

test('a task reaches only its own descendants', async () => {
  const k = await kernel({
    forever,
    snoop: (task) =>
      Promise.all(
        [task.wait('r.1'), task.send('r.1', letter('x')), task.stop('r'), task.read('r.9')].map((each) =>
          each.catch(({ code }) => code),
        ),
      ),
    async root(task) {
      task.spawn('a', plan('forever'))
      return (await task.wait(task.spawn('b', plan('snoop')))).outcome.value
    },
  })
  expect((await k.work()).outcome.value).toEqual(['denied', 'denied', 'denied', 'denied'])
  expect(await k.statuses()).toEqual(['completed', 'cancelled', 'completed'])
})

test('a child’s sandbox is never wider than its parent’s', async () => {
  const spawning = (name, sandbox) => async (task) =>
    (await task.wait(task.spawn('a', plan(name, { scope: { sandbox } })))).outcome.value
  const k = await kernel({
    root: spawning('middle', 'read-only'),
    middle: spawning('leaf', 'full-access'),
    leaf: (task) => task.scope.sandbox,
  })
  expect((await k.work()).outcome.value).toBe('read-only')
})

test('a cancelled task is stopping until what is under it has gone', async () => {
  let exit
  const k = await kernel({
    root: (task) => task.wait(task.spawn('a', plan('slow'))),
    slow: () => new Promise((resolve) => (exit = resolve)),
  })
  const { done } = await k.begin()
  await until(() => exit)
  await k.store.post('r', { type: 'cancel', task: 'r' })
  await until(async () => (await k.statuses()).join() === 'stopping,stopping')
  exit()
  expect((await done).outcome).toMatchObject({ status: 'cancelled', reason: { code: 'user' } })
  expect(await k.statuses()).toEqual(['cancelled', 'cancelled'])
})

test('what a person cancelled while nobody owned the run never starts, and its parent cannot restart it', async () => {
  const child = vi.fn()
  const k = await kernel({
    child,
    async root(task) {
      const id = task.spawn('a', plan('child'))
      if (!hasEnded(task.child('a').status)) await task.pause({ code: 'blocked', message: 'Once.' })
      return task.send(id, letter('Again.')).catch(({ code }) => code)
    },
  })
  await k.work()
  await k.store.post('r', { type: 'cancel', task: 'r.1' })
  await (await Run.claim(k.store, 'r')).tend(k.kinds)
  expect(await k.statuses()).toEqual(['waiting', 'cancelled'])
  expect((await k.work()).outcome.value).toBe('denied')
  expect(child).not.toHaveBeenCalled()
})

test('what is under a held task does not work, also after a restart, until it is let go', async () => {
  const child = vi.fn(() => 'ran')
  let release = false
  const k = await kernel({
    child,
    async root(task) {
      const id = task.spawn('a', plan('child'))
      task.hold(true)
      await task.commit()
      if (!release) await task.pause({ code: 'blocked', message: 'Held.' })
      const before = child.mock.calls.length
      task.hold(false)
      return [before, (await task.wait(id)).outcome.value]
    },
  })
  await k.work()
  release = true
  expect((await k.work()).outcome.value).toEqual([0, 'ran'])
})

test('a shelved child and all under it wait until they are let go, also after a crash', async () => {
  const leaf = vi.fn(() => 'ran')
  let crash
  const k = await kernel({
    leaf,
    child: async (task) => (await task.wait(task.spawn('a', plan('leaf')))).outcome.value,
    other: () => 'ran',
    async root(task) {
      const id = task.spawn('a', plan('child'))
      if (!crash) {
        await task.shelve(id, true)
        await task.commit()
        return new Promise((resolve) => (crash = resolve))
      }
      await task.wait(task.spawn('b', plan('other')))
      const before = [task.children[0].status, leaf.mock.calls.length]
      await task.shelve(id, false)
      return [before, (await task.wait(id)).outcome.value]
    },
  })
  const { done } = await k.begin()
  await until(() => crash)
  const next = await Run.claim(k.store, 'r', { takeOver: true })
  await next.work(k.kinds)
  expect(next.record.outcome.value).toEqual([['waiting', 0], 'ran'])
  crash()
  await done
})

test('shelving awaits a request in flight, and a parent that ends leaves no shelved child unfinished', async () => {
  let reply
  const k = await kernel({
    async child(task) {
      await task.request(() => new Promise((resolve) => (reply = resolve)).then(() => task.spend(USAGE, 'm')))
      await task.request(async () => task.spend(USAGE, 'm'))
    },
    async root(task) {
      const id = task.spawn('a', plan('child'))
      await until(() => reply)
      await task.shelve(id, true)
      reply()
      await until(() => task.run.record.usage.costUsd)
    },
  })
  expect(await k.work()).toMatchObject({ unfinished: 0, usage: { costUsd: USAGE.costUsd } })
  expect(await k.statuses()).toEqual(['completed', 'cancelled'])
})

test('a person’s pause outlives an owner that dies before it has closed the run', async () => {
  let exit
  const root = vi.fn(() =>
    new Promise((resolve) => (exit = resolve)).then(() => Promise.reject(new Error('cut short'))),
  )
  const k = await kernel({ root })
  const { run, done } = await k.begin()
  await until(() => exit)
  await k.store.post('r', { type: 'pause' })
  await run.mailbox.read()
  const next = await Run.claim(k.store, 'r', { takeOver: true })
  await next.work(k.kinds)
  expect([next.record.pause.code, root.mock.calls.length, await k.store.mail('r')]).toEqual(['user', 1, []])
  exit()
  await done
})

test('no more work at once than there are slots, and a waiting task holds none', async () => {
  let working = 0
  const seen = new Set()
  const work = (task) =>
    task.request(async () => {
      seen.add(++working)
      await new Promise(setImmediate)
      working--
    })
  const k = await kernel(
    {
      work,
      async root(task) {
        await work(task)
        await Promise.all(range(5, (n) => task.wait(task.spawn(`${n}`, plan('work')))))
        await work(task)
      },
    },
    { concurrency: 1 },
  )
  expect((await k.work()).tallies.test.completed).toBe(6)
  expect([...seen]).toEqual([1])
})

test('once the budget is spent no request starts, and those in flight are kept', async () => {
  const replies = []
  const k = await kernel(
    {
      child: (task) =>
        task.request(async () => {
          await new Promise((resolve) => replies.push(resolve))
          task.signal.throwIfAborted()
          task.spend(USAGE, 'm')
        }),
      root: (task) => Promise.all(range(3, (n) => task.wait(task.spawn(`${n}`, plan('child'))))).then(() => 'all'),
    },
    { concurrency: 2, budgetTokens: 10 },
  )
  const { run, done } = await k.begin()
  await until(() => replies.length === 2)
  replies[0]()
  await until(async () => (await k.statuses())[1] === 'completed')
  await until(() => !run.working)
  replies[1]()
  expect(await done).toMatchObject({
    pause: { code: 'budget' },
    usage: { inputTokens: 18 },
    tallies: { test: { completed: 2 } },
  })
  expect(replies).toHaveLength(2)

  const again = k.work({ budgetTokens: 100 })
  await until(() => replies.length === 3)
  replies[2]()
  expect(await again).toMatchObject({ outcome: { value: 'all' }, usage: { inputTokens: 27 } })
})

test('time counts only while the run is live', async () => {
  const k = await kernel({ root: forever }, { budgetTimeMs: 1 })
  expect((await k.work()).pause.code).toBe('budget')
  const aDayLater = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 86_400_000)
  const { liveMs } = await k.work()
  aDayLater.mockRestore()
  expect(liveMs).toBeLessThan(3_600_000)
})

test('an observer that throws, rejects or changes an event harms nobody', async () => {
  const k = await kernel({ root: (task) => task.say('hello') })
  const { run, done } = await k.begin()
  const texts = []
  run.observers.add((event) => {
    event.text = 'changed'
    throw new Error('thrown')
  })
  run.observers.add(() => Promise.reject(new Error('rejected')))
  run.observers.add(({ text }) => texts.push(text), ['said'])
  expect((await done).outcome.status).toBe('completed')
  expect(texts).toEqual(['hello'])
})

test('a task that has begun gets a slot before those that have not', async () => {
  const order = []
  const work = (task) => task.request(async () => void order.push(task.record.label))
  const k = await kernel(
    {
      work,
      async root(task) {
        task.say('begun')
        const ids = range(4, (n) => task.spawn(`${n}`, plan('work')))
        await task.wait(ids[0])
        await work(task)
        await task.wait(ids[3])
      },
    },
    { concurrency: 1 },
  )
  await k.work()
  expect(order).toEqual(['work', 'work', 'root', 'work', 'work'])
})

test('a task that asks for its slot twice, or waits meanwhile, is not left hanging', async () => {
  let leave
  const k = await kernel(
    {
      hog: (task) => task.request(() => new Promise((resolve) => (leave = resolve))),
      async root(task) {
        const hog = task.spawn('a', plan('hog'))
        await until(() => leave)
        await Promise.all([task.takeSlot(), Promise.race([task.wait(hog), null])])
        await Promise.all([task.takeSlot(), task.takeSlot(), leave()])
        return 'done'
      },
    },
    { concurrency: 1 },
  )
  expect((await k.work()).outcome.value).toBe('done')
})

test('mail stays in the mailbox before an owner has begun, and after it has closed', async () => {
  const k = await kernel({
    root(task) {
      const texts = task.inbox.map(({ text }) => text)
      task.hear(task.inbox)
      return texts
    },
  })
  const send = (text) => k.store.post('r', { type: 'send', task: 'r', ...letter(text) })
  const run = await Run.claim(k.store, 'r')
  await send('early')
  await run.mailbox.read()
  await run.work(k.kinds)
  await send('late')
  await run.mailbox.read()
  expect([run.record.outcome?.value, (await k.store.mail('r')).length]).toEqual([['early'], 1])
})

test('a command outlasts a store that cannot be read for a moment', async () => {
  const k = await kernel({ root: (task) => (task.inbox.length ? task.hear(task.inbox) : undefined) })
  await k.store.post('r', { type: 'send', task: 'r', ...letter('Hello.') })
  const events = vi.fn(k.store.events).mockRejectedValueOnce(new BatonError('store', 'Out of reach.'))
  await (await Run.claim({ ...k.store, events }, 'r')).work(k.kinds)
  await k.work()
  expect(await k.types('r')).toEqual(['created', 'message', 'heard', 'ended'])
})

test('a person’s cancel holds even if the task was already being stopped', async () => {
  let exit
  const k = await kernel({
    slow: () => new Promise((resolve) => (exit = resolve)),
    async root(task) {
      const id = task.spawn('a', plan('slow'))
      await until(() => exit)
      await task.stop(id)
      await task.run.scheduler.stop(id, { from: 'person' })
      exit()
      await task.wait(id)
      return task.send(id, letter('Again.')).catch(({ code }) => code)
    },
  })
  expect((await k.work()).outcome.value).toBe('denied')
})

test('work that outlives its task cannot damage the log', async () => {
  const attempts = []
  const k = await kernel({
    child(task) {
      attempts.push(task)
      task.hear(task.inbox)
    },
    async root(task) {
      const id = task.spawn('a', plan('child'))
      await task.wait(id)
      await task.commit()
      await task.wait(id, await task.send(id, letter('Again.')))
      attempts[0].say('Late.')
    },
  })
  expect((await k.work()).outcome.reason?.message).toMatch(/outlived/)
  expect(foldRun('r', await k.store.events('r')).tasks).toHaveLength(2)
})
