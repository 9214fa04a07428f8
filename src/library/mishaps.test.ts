import { execFile } from 'node:child_process'
import fs from 'node:fs'
import { promisify } from 'node:util'
import { expect, onTestFinished, test, vi } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { BIN, until, world } from '../../test/world.ts'
import { Run } from '../kernel/run.ts'
import { openSqliteStore } from '../store/sqlite.ts'
import { hang, toolCall } from '../testing/index.ts'

test('a workspace that goes during a run pauses it, and the run carries on where it has moved to', async () => {
  const w = await world((q) => {
    if (q.step) return 'done'
    fs.renameSync(w.repo, moved)
    return toolCall('write', { path: 'new.txt', content: 'kept' })
  })
  const moved = `${w.repo} moved`
  const { reason } = await w.run('Go.', { id: 'r' })
  expect(reason).toEqual({ code: 'infra', message: expect.stringContaining('is gone') })
  expect([fs.existsSync(w.repo), w.model.requests.length]).toEqual([false, 1])
  await expect(w.resume('r')).rejects.toThrow(/-C NEW_FOLDER/)
  expect([(await w.resume('r', { cwd: moved })).result, w.read(`${moved}/new.txt`)]).toEqual(['done', 'kept'])
})

test('a run whose workspace is gone can still be cancelled', async () => {
  const w = await world(() => toolCall('read', { path: 'README.md' }))
  await w.run('Go.', { id: 'r', maxSteps: 1 })
  fs.rmSync(w.repo, { recursive: true })
  await w.baton.cancel('r')
  expect((await w.baton.status('r')).status).toBe('cancelled')
})

/** Runs the CLI through a program that changes its surroundings. */
const through = (w, [program, ...flags], ...args) =>
  promisify(execFile)(program, [...flags, process.execPath, BIN, ...args], { cwd: w.repo, env: w.env }).catch((e) => e)

test('when the disk takes no more, the run stops spending and says why, and then resumes with all that it had', async () => {
  const read = (step) => ({
    text: `Step ${step}. ${'x'.repeat(5000)}`,
    calls: [toolCall('read', { path: 'README.md' })],
  })
  const w = await world(({ step }) => (step < 40 ? read(step) : 'done'))
  const { code, stderr } = await through(
    w,
    ['bash', '-c', 'ulimit -f 400 && exec "$@"', '-'],
    'run',
    'Go.',
    '--id',
    'r',
  )
  expect([code, stderr]).toEqual([3, expect.stringMatching(/The disk may be full.*baton resume r/)])
  const kept = (await w.events('r')).filter(({ type }) => type === 'agent.reply').length
  expect([kept > 0, w.model.requests.length]).toEqual([true, kept + 1])
  expect([(await w.resume('r')).result, w.model.requests.length]).toEqual(['done', 42])
})

sandboxTest('a home that cannot be written is refused before any request, with the remedy', async ({ skip }) => {
  skip(process.platform !== 'linux')
  const w = await world()
  const readOnly = ['bwrap', '--dev-bind', '/', '/', '--ro-bind', w.env.HOME, w.env.HOME]
  const refusal = { code: 2, stderr: expect.stringContaining('set BATON_HOME to a folder that you can write') }
  expect(await through(w, readOnly, 'run', 'Go.')).toMatchObject(refusal)
  await w.cli('ls')
  expect(await through(w, readOnly, 'run', 'Go.')).toMatchObject(refusal)
  expect(w.model.requests).toEqual([])
})

test.each([365, -365])('a clock that jumps by %i days uses none of the time budget', async (days) => {
  onTestFinished(() => vi.restoreAllMocks())
  const w = await world((q) => {
    if (q.step) return 'done'
    vi.spyOn(Date, 'now').mockReturnValue(Date.now() + days * 86_400_000)
    return toolCall('read', { path: 'README.md' })
  })
  await w.run('Go.', { id: 'r', budgetTime: '1h', maxSteps: 1 })
  const { result, liveMs } = await w.resume('r', { maxSteps: 2 })
  expect([result, liveMs > 0 && liveMs < 3_600_000]).toEqual(['done', true])
})

test('a machine that sleeps uses none of the time budget, also as the next owner would find it', async () => {
  onTestFinished(() => vi.restoreAllMocks())
  const w = await world((q) => {
    if (q.step) return hang()
    const { now } = Date
    vi.spyOn(Date, 'now').mockImplementation(() => now() + 86_400_000)
    return toolCall('read', { path: 'README.md' })
  })
  await w.baton.run('Go.', { id: 'r', budgetTime: '1h' })
  await until(() => w.model.requests.length === 2)
  await until(async () => (await w.baton.summary('r')).liveMs < 3_600_000, 10_000)
  expect((await w.baton.summary('r')).status).toBe('running')
})

test('a run whose process died before it began does not wait for ever', async () => {
  onTestFinished(() => vi.restoreAllMocks())
  const w = await world()
  const store = await openSqliteStore(w.home)
  await Run.create(store, 'r', { cwd: w.repo, limits: {} }, { kind: 'agent', label: 'root', spec: {} })
  await store.close()
  expect((await w.baton.status('r')).status).toBe('waiting')
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000)
  expect((await w.baton.status('r')).status).toBe('interrupted')
})

const PRICED = { models: { 'compat/scripted': { price: { input: 1, output: 1 } } } }
const delegating = (q) =>
  q.transcript.includes('Go.')
    ? q.step
      ? q.latest
      : toolCall('subagent', { prompt: 'Help.', model: 'other' })
    : 'Helped.'

test('under a budget given in dollars, a child with no known price is refused', async () => {
  const w = await world(delegating)
  w.config(PRICED)
  const { result, agents } = await w.run('Go.', { budgetUsd: 5 })
  expect([result, agents.total]).toEqual([expect.stringContaining('price of compat/other is not known'), 1])
  w.config({ ...PRICED, budgetUsd: 5 })
  expect((await w.run('Go.')).result).toContain('Helped.')
})

test('a detached owner that cannot start says why, and leaves the run paused', async () => {
  const w = await world()
  const baton = w.open({ env: { ...w.env, NODE_OPTIONS: '--no-such-option' } })
  await expect(baton.run('Go.', { id: 'r', detach: true })).rejects.toThrow(/--no-such-option/)
  const reason = { code: 'infra', message: expect.stringContaining('--no-such-option') }
  expect(await w.baton.status('r')).toMatchObject({ status: 'paused', reason })
  expect((await w.resume('r')).result).toBe('ok')
})

test('nor can a resume move such a run to a model with no known price, until the budget is lifted', async () => {
  const w = await world((q) => (q.step ? 'done' : toolCall('read', { path: 'README.md' })))
  w.config(PRICED)
  await w.run('Go.', { id: 'r', budgetUsd: 5, maxSteps: 1 })
  await expect(w.resume('r', { model: 'compat/other' })).rejects.toThrow(/price of compat\/other/)
  expect((await w.resume('r', { model: 'compat/other', budgetUsd: 'none' })).result).toBe('done')
})
