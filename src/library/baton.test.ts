import fs from 'node:fs'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { expect, test } from 'vitest'
import { until, world } from '../../test/world.ts'
import { hang, httpError } from '../testing/index.ts'

test('events give a start and an end for every task, also to a reader that comes late', async () => {
  const w = await world()
  const handle = await w.baton.run('Go.')
  const read = async () => {
    const types = []
    for await (const { type } of handle.events()) types.push(type)
    return types
  }
  const live = await read()
  expect(live.filter((type) => type === 'created' || type === 'ended')).toEqual(['created', 'ended'])
  expect(await read()).toEqual(live)
})

test('any AI SDK model can be the run’s', async () => {
  const w = await world((q) => q.model)
  const model = createOpenAICompatible({ name: 'mine', baseURL: w.model.url })('special')
  const baton = w.open({ model, env: { PATH: w.env.PATH }, home: w.home })
  expect((await (await baton.run('Go.')).result).result).toBe('special')
  await expect(baton.run('Go.', { detach: true })).rejects.toMatchObject({ code: 'unsupported' })
})

test('resuming a finished run gives its result, with no model, key or workspace', async () => {
  const w = await world(() => 'the answer')
  await w.run('Go.', { id: 'r' })
  fs.rmSync(w.repo, { recursive: true })
  expect((await (await w.open({ env: {}, home: w.home }).resume('r')).result).result).toBe('the answer')
  expect(w.model.requests).toHaveLength(1)
})

test('a run keeps its settings, whatever the environment says when it is resumed', async () => {
  const w = await world(() => httpError(401))
  await w.run('Go.', { id: 'r', model: 'compat/first', budgetTokens: '1.5m', budgetTime: '1h30m' })
  w.model.script = (q) => q.model
  const baton = w.open({ env: { ...w.env, BATON_MODEL: 'compat/second', BATON_BASE_URL: undefined } })
  const { result, budget } = await (await baton.resume('r')).result
  expect([result, budget]).toEqual(['first', { tokens: 1_500_000, usd: 50, timeMs: 5_400_000 }])
})

test('a workspace that has moved is refused, with how to go on', async () => {
  const w = await world(() => httpError(401))
  await w.run('Go.', { id: 'r' })
  fs.renameSync(w.repo, `${w.repo}-moved`)
  await expect(w.baton.resume('r')).rejects.toThrow(/baton resume r -C NEW_FOLDER/)
  w.model.script = () => 'done'
  expect(await w.resume('r', { cwd: `${w.repo}-moved` })).toMatchObject({ result: 'done', cwd: `${w.repo}-moved` })
})

test('a resume with another provider’s model leaves the first one’s endpoint behind', async () => {
  const w = await world(() => httpError(401))
  await w.run('Go.', { id: 'r' })
  const other = await world(() => 'done')
  const env = { ...w.env, BATON_BASE_URL: undefined, OPENAI_BASE_URL: other.model.url }
  const { result } = await (await w.open({ env }).resume('r', { model: 'openai/scripted' })).result
  expect([result, w.model.requests.length]).toEqual(['done', 1])
})

test('a run says who pays and up to what, and a dollar budget holds where the price is known', async () => {
  const w = await world(() => ({
    calls: [{ name: 'glob', input: { pattern: '*' } }],
    usage: { inputTokens: 1e6, outputTokens: 0 },
  }))
  await expect(w.baton.run('Go.', { budgetUsd: 5 })).rejects.toThrow(/price of compat\/scripted is not known/)
  w.config({ models: { 'compat/scripted': { contextWindow: 1e9, price: { input: 20, output: 0 } } } })
  const handle = await w.baton.run('Go.', { id: 'r' })
  expect(handle.banner).toBe('r runs on compat/scripted, with a budget of $50.')
  expect(await handle.result).toMatchObject({ reason: { code: 'budget' }, usage: { costUsd: 60 } })
})

test.each([
  [{ id: 'a.b' }, /--id cannot be "a.b"/],
  [{ concurrency: '0' }, /--concurrency cannot be "0".*at least 1/],
  [{ maxSteps: '1.5' }, /--max-steps.*whole number/],
  [{ budgetTokens: 'lots' }, /--budget-tokens.*500k/],
  [{ budgetTime: '10' }, /--budget-time.*45m/],
  [{ sandbox: 'off' }, /--sandbox.*read-only/],
  [{ baseUrl: 'localhost:80' }, /--base-url.*http/],
  [{ model: 'nobody/x' }, /anthropic/],
  [{ agent: 'claude' }, /claude-code.*acp:COMMAND.*general-purpose/],
  [{ budgetUSD: 5 }, /no option "budgetUSD"/],
  [{ dryRun: true }, /no option "dryRun"/],
  [{ cwd: 'missing' }, /missing is not a folder/],
])('%j is refused before a run exists', async (options, message) => {
  const w = await world()
  await expect(w.baton.run('Go.', options)).rejects.toThrow(message)
  expect([await w.baton.list(), w.model.requests]).toEqual([[], []])
})

test('a misspelt option is refused wherever the default would spend, allow or remove more', async () => {
  const w = await world(() => httpError(401))
  await w.run('Go.', { id: 'r' })
  expect(() => w.open({ sandbox: 'read-only' })).toThrow('no option "sandbox"')
  await expect(w.baton.resume('r', { budget: 5 })).rejects.toThrow('no option "budget"')
  await expect(w.baton.goal('Go.', { check: ['false'] })).rejects.toThrow('no option "check"')
  await expect(w.baton.workflow({ script: 'return 1' }, { dryrun: true })).rejects.toThrow('no option "dryrun"')
  await expect(w.baton.gc({ dryrun: true })).rejects.toThrow('no option "dryrun"')
  await expect(w.baton.trust({ revoked: true })).rejects.toThrow('no option "revoked"')
  expect([(await w.baton.list()).length, w.model.requests.length]).toEqual([1, 1])
})

test('a task’s id where a run’s belongs is answered with its run', async () => {
  await expect((await world()).baton.status('w.1')).rejects.toThrow('names a task of the run w.')
})

test('a second owner is refused, and looking or steering starts no work', async () => {
  const w = await world(hang)
  const cli = w.spawn(['run', 'Go.', '--id', 'r'])
  await until(() => w.model.inFlight)
  await expect(w.baton.resume('r')).rejects.toMatchObject({ code: 'owned' })
  await cli.kill()
  await w.baton.send('r', 'More.')
  expect((await w.baton.list())[0].status).toBe('interrupted')
  await w.baton.cancel('r')
  expect([(await w.resume('r')).status, w.model.requests.length]).toEqual(['cancelled', 1])
})

test('closing pauses what this process is running', async () => {
  const w = await world(hang)
  const handle = await w.baton.run('Go.')
  await until(() => w.model.inFlight)
  await w.baton.close()
  expect((await w.open().status(handle.id)).reason.code).toBe('user')
})

test('a detached run goes on in another process', async () => {
  const w = await world(() => 'from afar')
  const handle = await w.baton.run('Go.', { detach: true })
  expect((await handle.result).result).toBe('from afar')
})
