import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { clusterWorld, senderOf, usePostgres, whyWaiting } from '../../test/cluster.ts'
import { sandboxTest } from '../../test/workspace.ts'
import { range, until, world } from '../../test/world.ts'
import { hang, startScriptedModel, toolCall } from '../testing/index.ts'

const server = usePostgres()
const bash = (command, more) => toolCall('bash', { command, ...more })
const steps = (w) => w.model.requests.map((q) => `${senderOf(q)} ${q.step}`)
const said = async (w) => (await w.events('r')).flatMap(({ type, text }) => (type === 'said' ? text : [])).join('\n')

sandboxTest('a run waits in the queue until a worker takes it, and a worker takes no more than its limit', async () => {
  const gate = withResolvers()
  const w = await clusterWorld(server, () => gate.promise)
  const runs = []
  for (const n of range(3)) runs.push(await w.queue('Go.', { id: `r${n}` }))
  expect([(await w.baton.summary('r0')).status, await w.baton.workers()]).toEqual(['waiting', []])
  expect((await w.cli('status', 'r0')).out).toContain('baton workers')

  const { name } = await w.worker('one', { maxRuns: 2 })
  await until(() => w.model.requests.length === 2)
  expect(await w.baton.workers()).toMatchObject([
    { name, status: 'live', pid: process.pid, maxRuns: 2, runs: ['r0', 'r1'] },
  ])
  expect((await w.cli('workers')).out).toMatch(/live .* r0, r1/)
  expect(await w.baton.summary('r0')).toMatchObject({ status: 'running', cwd: w.repo })
  gate.resolve('done')
  expect(await Promise.all(runs.map(async (run) => (await run.result).result))).toEqual(['done', 'done', 'done'])
  expect(w.model.peak).toBe(2)
  await until(() => !w.checkoutsOf('one').length)
})

test('runs can be queued all at once on a new database, and a worker holds seven connections however many it has', async () => {
  const w = await clusterWorld(server)
  const runs = await Promise.all(range(12, (n) => w.queue('Go.', { id: `r${n}` })))
  const url = `${w.env.BATON_DATABASE_URL}?application_name=counted`
  await w.worker('one', { maxRuns: 12, env: { BATON_DATABASE_URL: url } })
  await Promise.all(runs.map((run) => run.result))
  const { length } = await w.sql("SELECT FROM pg_stat_activity WHERE application_name = 'counted'")
  expect(length).toBeGreaterThan(2)
  expect(length).toBeLessThanOrEqual(7)
})

test('SIGTERM keeps the reply in flight and hands the run over, which is never seen as paused', async () => {
  const reply = withResolvers()
  const w = await clusterWorld(server, (q) => (q.step === 0 ? reply.promise : q.step === 1 ? 'done' : hang()))
  const run = await w.queue('Go.')
  const one = await w.spawnWorker('one')
  await until(() => w.model.requests.length)
  const stopped = one.kill('SIGTERM')
  await until(() => /Stopping/.test(one.err))
  reply.resolve(toolCall('read', { path: 'README.md' }))
  expect((await stopped).code).toBe(0)
  expect([(await w.baton.summary('r')).status, await w.baton.workers()]).toEqual(['waiting', []])
  await w.worker('two')
  expect([(await run.result).result, steps(w)]).toEqual(['done', ['one 0', 'two 1']])
  expect((await w.events('r')).filter(({ pause }) => pause)).toEqual([])
})

sandboxTest('a worker that is stopping waits only so long, and keeps what a command had written', async () => {
  const script = [bash('echo half > part; sleep 60'), bash('cat part')]
  const w = await clusterWorld(server, (q) => script[q.step] ?? q.latest)
  w.write(path.join(w.root, 'one/baton/config.json'), JSON.stringify({ limits: { handOverMs: 1 } }))
  const run = await w.queue('Go.')
  const one = await w.worker('one')
  await until(() =>
    fs.readdirSync(path.join(w.root, 'one'), { recursive: true }).some((file) => file.endsWith('/part')),
  )
  await one.stop()
  await w.worker('two')
  expect((await run.result).result).toBe('half')
})

test('a worker lets go of a run as soon as it learns that the queue has given up on it', async () => {
  const w = await clusterWorld(server, () => (w.model.requests.length === 1 ? hang() : 'done'))
  await w.queue('Go.')
  await w.worker('one', { maxRuns: 1 })
  await until(() => w.model.requests.length)
  await w.lapse()
  // Its only slot has to be free before it can take the run again.
  await until(async () => (await w.baton.summary('r')).status === 'completed')
  expect(steps(w)).toEqual(['one 0', 'one 0'])
})

test('a queued run can be paused, queued again and cancelled, and none of that starts it', async () => {
  const w = await clusterWorld(server)
  await w.queue('Paused.', { id: 'paused' })
  await w.queue('Cancelled.', { id: 'cancelled', setup: 'exit 1' })
  await w.baton.pause('paused')
  await w.baton.cancel('cancelled')
  await w.worker('one', { maxRuns: 1 })
  await (await w.queue('Last.')).result
  expect((await w.baton.list()).map(({ status }) => status)).toEqual(['completed', 'cancelled', 'paused'])
  expect((await w.resume('paused', { detach: true })).status).toBe('completed')
  expect(w.model.requests.map(({ prompt }) => prompt)).toEqual(['Last.', 'Paused.'])
})

test('a run whose submitter died before it could send the job is found all the same, and a paused one is left', async () => {
  const w = await clusterWorld(server)
  for (const id of ['new', 'resumed', 'paused']) await w.queue(id, { id })
  for (const id of ['resumed', 'paused']) await w.baton.pause(id)
  await w.baton.resume('resumed', { detach: true })
  await w.sql('DELETE FROM baton_queue.job')
  await w.worker('one')
  for (const id of ['new', 'resumed']) expect((await w.baton.wait(id)).status).toBe('completed')
  const jobs = await w.sql('SELECT singleton_key AS run FROM baton_queue.job ORDER BY 1')
  expect([jobs, w.model.requests.length]).toEqual([[{ run: 'new' }, { run: 'resumed' }], 2])
})

sandboxTest('a process that uses the queue waits out a restart of the database', async () => {
  const w = await clusterWorld(server)
  await w.baton.schedules()
  await server.crash()
  expect((await Promise.all([w.baton.schedules(), server.start()]))[0]).toEqual([])
})

test('a run that a person has resumed on their machine is no longer the workers’, even if that process dies', async () => {
  const w = await clusterWorld(server, (q) => (q.prompt === 'Mine.' ? hang() : 'ok'))
  await w.queue('Mine.', { id: 'mine' })
  const here = w.spawn(['resume', 'mine'])
  await until(() => w.model.requests.length)
  await here.kill()
  await w.worker('one', { maxRuns: 1 })
  await (await w.queue('Last.')).result
  expect([(await w.baton.summary('mine')).status, w.model.requests.length]).toEqual(['interrupted', 2])
})

test('a run whose worker has died is waiting, and takes a message before another worker takes it', async () => {
  const w = await clusterWorld(server, (q) => (senderOf(q) === 'one' ? hang() : q.transcript))
  const run = await w.queue('Go.')
  const one = await w.spawnWorker('one')
  await until(() => w.model.requests.length)
  await one.kill()
  await until(async () => (await w.baton.summary('r')).reason?.code === 'owner-died')
  expect((await w.baton.summary('r')).status).toBe('waiting')
  await run.send('Meanwhile.')
  await w.lapse()
  await w.worker('two')
  expect((await run.result).result).toMatch(/Go\..*Meanwhile\./s)
  // Its home has a dead worker's checkout, which the next to start there removes.
  expect(w.checkoutsOf('one')).toHaveLength(1)
  await w.worker('one')
  expect(w.checkoutsOf('one')).toEqual([])
})

test.each([
  ['before it achieves anything', { crashesWithoutProgress: 2 }, /crashed 2 times/],
  ['whatever it achieves', { takeovers: 2 }, /lost its worker 2 times/],
])('a run that kills its workers is paused: %s', async (_, limits, message) => {
  let worker
  const w = await clusterWorld(server, (q) => {
    if (limits.takeovers && q.step < Number(senderOf(q))) return toolCall('read', { path: 'README.md' })
    return worker.kill().then(hang)
  })
  w.config({ limits })
  const run = await w.queue('Go.')
  for (const name of ['1', '2']) {
    worker = w.spawn(['worker'], { env: { BATON_API_KEY: name } })
    await worker.done
    await w.lapse()
  }
  const requests = w.model.requests.length
  await w.worker('3')
  expect(await run.result).toMatchObject({
    status: 'paused',
    reason: { code: 'infra', message: expect.stringMatching(message) },
  })
  expect(w.model.requests).toHaveLength(requests)
})

sandboxTest(
  'a run gets no more than its worker allows: not by a flag, an approval, an agent or a repository’s config',
  async () => {
    const config = { mcpServers: { own: { command: 'no-such-program' } }, sandbox: 'full-access' }
    const w = await clusterWorld(server, undefined, { '.baton/config.json': JSON.stringify(config) })
    const outside = path.join(w.root, 'outside')
    const neighbour = path.join(w.root, 'one/baton/checkouts/other/file')
    w.write(neighbour, 'of another run')
    const script = [
      bash(`touch ${outside}; env; cat ${neighbour}`),
      bash(`touch ${outside}`, { escalate: 'It is needed.' }),
    ]
    w.model.script = (q) => script[q.step] ?? q.transcript
    await w.baton.trust()
    const run = await w.queue('Go.', { network: true, approvals: 'wait' })
    await w.worker('one')
    await until(async () => (await w.baton.summary('r')).questions)
    await run.approve()
    const { result } = await run.result
    expect([fs.existsSync(outside), result]).toEqual([false, expect.stringMatching(/No command leaves the sandbox/)])
    expect(result).not.toMatch(/postgres:|of another run/)
    expect(await said(w)).toMatch(/without --sandbox full-access.*without --network/s)

    const message = await whyWaiting(w, await w.queue('Go.', { id: 'acp', agent: `acp:touch ${outside}` }))
    expect([fs.existsSync(outside), message]).toEqual([false, expect.stringMatching(/--allow-agent/)])
  },
)

test('a worker that allows full access gives it to a run that asks', async () => {
  const w = await clusterWorld(server, (q) => (q.step ? 'done' : bash(`touch ${w.root}/${q.prompt}`)))
  await w.worker('one', { sandbox: 'full-access' })
  await (await w.queue('asks', { id: 'asks', sandbox: 'full-access' })).result
  await (await w.queue('modest')).result
  expect([w.read('../asks'), w.read('../modest')]).toEqual(['', undefined])
})

test('a worker’s key goes only to its own endpoint, and whoever queues needs neither', async () => {
  const w = await clusterWorld(server)
  const other = await startScriptedModel(() => 'ok')
  await w.worker('one', { env: { OPENAI_BASE_URL: other.url } })
  expect((await (await w.queue('Go.', { baseUrl: other.url })).result).status).toBe('completed')

  const { PATH, HOME, BATON_HOME, BATON_DATABASE_URL } = w.env
  const keyless = w.open({ env: { PATH, HOME, BATON_HOME, BATON_DATABASE_URL } })
  const detached = (options) => keyless.run('Go.', { detach: true, ...options })
  expect(await (await detached()).result).toMatchObject({ status: 'completed', model: 'compat/scripted' })
  expect(await whyWaiting(w, await detached({ model: 'openai/gpt-5' }))).toMatch(/no key for openai/)
  expect(await whyWaiting(w, await detached({ budgetUsd: 5 }))).toMatch(/--budget-usd cannot be enforced/)
  await expect(detached({ model: 'nobody/x' })).rejects.toThrow(/Unknown provider/)
  await other.close()
  expect([steps(w), other.requests]).toEqual([['one 0', 'one 0'], []])
})

test('without a database, the cluster’s commands say what they need', async () => {
  const w = await world()
  for (const args of [['worker'], ['workers'], ['schedule', 'list']])
    expect(await w.cli(...args)).toMatchObject({ code: 2, err: expect.stringMatching(/Set BATON_DATABASE_URL/) })
})

function withResolvers() {
  const later = {}
  later.promise = new Promise((resolve) => (later.resolve = resolve))
  return later
}
