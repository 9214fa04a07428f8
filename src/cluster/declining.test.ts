import { expect, test } from 'vitest'
import { clusterWorld, senderOf, usePostgres, whyWaiting } from '../../test/cluster.ts'
import { range, until } from '../../test/world.ts'
import { hang, toolCall } from '../testing/index.ts'

const server = usePostgres()

/** It has no endpoint for the runs' model. */
const unfitWorker = (w, name, options) =>
  w.worker(name, { env: { BATON_MODEL: 'ollama/other', BATON_BASE_URL: '' }, ...options })
const hasNoJob = async (w) => !(await w.sql("SELECT FROM baton_queue.job WHERE state <= 'active'")).length

test('a worker that cannot reach a run’s model leaves it to one that can, although that one is busy', async () => {
  let answer
  const answered = new Promise((resolve) => (answer = resolve))
  const w = await clusterWorld(server, () => answered)
  await w.worker('fit', { maxRuns: 1 })
  const runs = [await w.queue('Go.')]
  await until(() => w.model.requests.length)
  const lines = []
  await unfitWorker(w, 'unfit', { log: (line) => lines.push(line) })
  for (const n of range(2)) runs.push(await w.queue('Go.', { id: `r${n}` }))
  for (const run of runs.slice(1)) await whyWaiting(w, run)
  answer('done')
  for (const run of runs) expect(await run.result).toMatchObject({ status: 'completed', reason: null })
  expect(w.model.requests.map(senderOf)).toEqual(['fit', 'fit', 'fit'])
  expect(lines.filter((line) => /^(Left|Took)/.test(line))).toHaveLength(2)
})

test('a run that no worker can take says why, stops going round, and goes to the first that comes and can', async () => {
  const w = await clusterWorld(server)
  for (const name of ['one', 'two']) await unfitWorker(w, name)
  const run = await w.queue('Go.')
  await whyWaiting(w, run)
  await until(() => hasNoJob(w))
  expect((await w.cli('status', 'r')).out).toMatch(
    / 0\.0s\n.*waiting for a worker.*cannot run it.*compat has no valid address.*resume r --detach/s,
  )
  expect([w.checkoutsOf('one'), w.checkoutsOf('two')]).toEqual([[], []])
  await w.worker('fit')
  expect((await run.result).status).toBe('completed')
  expect((await w.events('r')).filter(({ type }) => type === 'run.opened')).toHaveLength(1)
})

test('a run that has been declined can be queued again with another model, or cancelled', async () => {
  const w = await clusterWorld(server)
  await w.worker('one')
  for (const id of ['mended', 'cancelled']) await whyWaiting(w, await w.queue('Go.', { id, model: 'openai/gpt-5' }))
  await until(() => hasNoJob(w))
  await w.baton.cancel('cancelled')
  expect((await w.resume('mended', { detach: true, model: 'compat/scripted' })).status).toBe('completed')
  expect([(await w.baton.summary('cancelled')).status, w.model.requests.length]).toEqual(['cancelled', 1])
})

test('a worker declines a run whose agent under way has a model of another provider', async () => {
  const definition = '---\nname: local\ndescription: Local.\nmodel: openai/gpt-5\n---\nWork.'
  const w = await clusterWorld(server)
  w.write(`${w.home}/agents/local.md`, definition)
  w.write(`${w.root}/one/baton/agents/local.md`, definition)
  await w.worker('one')
  expect(await whyWaiting(w, await w.queue('Go.', { agent: 'local' }))).toMatch(/no key for openai/)
})

test('the workers that a run has lost still count after another has declined it', async () => {
  const w = await clusterWorld(server, (q) =>
    q.step < Number(senderOf(q)) ? toolCall('glob', { pattern: '*' }) : hang(),
  )
  w.config({ limits: { takeovers: 2 } })
  const run = await w.queue('Go.')
  async function lose(name) {
    const worker = await w.spawnWorker(name)
    await until(() => w.model.requests.some((q) => senderOf(q) === name && q.step === Number(name)))
    await worker.kill()
  }
  await lose('1')
  await w.lapse()
  const unfit = await unfitWorker(w, 'unfit')
  await whyWaiting(w, run)
  await unfit.stop()
  await lose('2')
  await w.lapse()
  await w.worker('3')
  await until(
    async () => (await w.baton.summary('r')).status === 'paused' || w.model.requests.some((q) => senderOf(q) === '3'),
  )
  expect((await w.baton.summary('r')).reason?.message).toMatch(/lost its worker 2 times/)
})
