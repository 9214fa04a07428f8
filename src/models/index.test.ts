import { createAnthropic } from '@ai-sdk/anthropic'
import { expect, onTestFinished, test } from 'vitest'
import { hang, startScriptedModel } from '../testing/index.ts'
import { chooseModel, KEY_VARIABLES, nameOf } from './index.ts'
import { ask, createPayer, listen, modelsOf, setUp, textOf } from './setup.cases.ts'

const SONNET = 'anthropic/claude-sonnet-4-5'
const env = { BATON_API_KEY: 'key' }

test.each(KEY_VARIABLES.filter((name) => !/BATON|OLLAMA|CODEX|TOKEN/.test(name)))(
  '%s alone gives a priced model',
  async (name) => {
    const env = { [name]: 'key' }
    const model = await modelsOf({ model: chooseModel(env), env }).get()
    expect([model.priced, model.contextWindow > 128_000]).toEqual([true, true])
  },
)

test('with no key nothing is chosen', () => {
  expect(chooseModel({ BATON_API_KEY: 'key', OPENAI_API_KEY: ' ' })).toBeUndefined()
})

test.each([
  [{}, /No model is set.*ANTHROPIC_API_KEY.*--model.*--agent/s],
  [{ model: 'gpt-5' }, /PROVIDER\/ID/],
  [{ model: 'antropic/x' }, /Unknown provider "antropic".*anthropic/],
  [{ model: SONNET }, /Set ANTHROPIC_API_KEY/],
  [{ model: SONNET, env: { ANTHROPIC_API_KEY: 'one\ntwo' } }, /^ANTHROPIC_API_KEY has a character/],
  [{ model: 'compat/x' }, /--base-url/],
  [{ object: { specificationVersion: 'v2', provider: 'old', modelId: 'x' } }, /Update its package/],
])('%j is refused with the remedy', async (options, message) => {
  await expect(modelsOf(options).get()).rejects.toMatchObject({
    name: 'BatonError',
    message: expect.stringMatching(message),
  })
})

test("the base URL and BATON_API_KEY are only for the run's own provider", async () => {
  const other = await startScriptedModel(() => 'From the other.')
  onTestFinished(other.close)
  const env = { BATON_API_KEY: ' own\n', OPENAI_API_KEY: 'usual', ANTHROPIC_API_KEY: 'other' }
  const { server, models, generate } = await setUp('openai/gpt-5', [], {
    env: { ...env, ANTHROPIC_BASE_URL: new URL(other.url).origin },
  })
  await generate()
  await (await models.get(SONNET)).generate(ask('Hi.'), createPayer())
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer own'])
  expect(other.requests.map(({ path, headers }) => [path, headers['x-api-key']])).toEqual([['/v1/messages', 'other']])
  await expect(models.get('google/gemini-2.5-pro')).rejects.toThrow('GEMINI_API_KEY')
})

test("compat is never given another provider's key", async () => {
  const { server, generate } = await setUp('compat/x', [], { env: { OPENAI_API_KEY: 'usual' } })
  await generate()
  expect(server.requests[0].headers.authorization).toBeUndefined()
})

test.each([
  ['compat/x', 'Sonnet', undefined],
  ['compat/x', 'inherit', undefined],
  ['compat/x', 'x', undefined],
  ['compat/x', 'Qwen/Qwen3', 'compat/Qwen/Qwen3'],
  ['compat/x', 'haiku', 'google/gemini-2.5-flash'],
  ['compat/x', 'small', 'compat/tiny'],
  [undefined, 'opus', undefined],
  [SONNET, 'sonnet', undefined],
  [SONNET, 'opus', expect.stringMatching(/^anthropic\/claude-opus/)],
  [SONNET, 'claude-haiku-4-5', 'anthropic/claude-haiku-4-5'],
  [SONNET, 'Anthropic/private', 'anthropic/private'],
  ['openrouter/openai/gpt-5', 'anthropic/claude-sonnet-4.5', 'openrouter/anthropic/claude-sonnet-4.5'],
])('under %s, %s means %s', async (model, name, expected) => {
  const config = { aliases: { Haiku: 'google/gemini-2.5-flash', small: 'tiny' }, models: { 'anthropic/private': {} } }
  expect(await modelsOf({ model, config }).resolve(name)).toEqual(expected)
})

test('only the user may name another provider, or a model that nobody knows', async () => {
  const models = modelsOf({ model: SONNET })
  for (const name of ['openai/gpt-5', 'anthropic/made-up']) {
    await expect(models.resolve(name)).rejects.toThrow(/Choose from: sonnet, opus, haiku, inherit, anthropic/)
    expect(await models.resolve(name, { anyProvider: true })).toBe(name)
  }
})

test("the run's model may be an alias", async () => {
  expect((await modelsOf({ model: 'opus', env }).get()).name).toMatch(/^anthropic\/claude-opus/)
  const config = { aliases: { local: 'Ollama/qwen3' } }
  expect((await modelsOf({ model: 'local', config }).get()).name).toBe('ollama/qwen3')
})

test('the window comes from the flag, the config, the catalogue or the default, in that order', async () => {
  const windowOf = async (options, name) => (await modelsOf({ model: SONNET, env, ...options }).get(name)).contextWindow
  const config = { models: { [SONNET]: { contextWindow: 2 } } }
  expect(await windowOf({ config, contextWindow: 1 })).toBe(1)
  expect(await windowOf({ config })).toBe(2)
  expect(await windowOf({ contextWindow: 1 }, 'anthropic/claude-haiku-4-5')).toBe(200_000)
  expect(await windowOf({}, 'anthropic/unlisted')).toBe(128_000)
})

test.each([
  [SONNET, undefined, expect.closeTo(0.06 + 0.024 + 0.15)],
  [SONNET, { input: 1, output: 10, cacheRead: 0.5 }, expect.closeTo(0.02 + 0.04 + 0.1)],
  ['compat/x', { input: 1, output: 10 }, expect.closeTo(0.1 + 0.1)],
  ['anthropic/unlisted', undefined, null],
])('%s at the price %j costs what its tokens do', async (name, price, cost) => {
  const usage = { inputTokens: 100_000, cachedInputTokens: 80_000, outputTokens: 10_000 }
  const config = { models: { [name]: { price } } }
  const { generate, payer, model } = await setUp(name, [{ text: 'Hi.', usage }], { config })
  await generate()
  expect([payer.spent[0].costUsd, model.priced]).toEqual([cost, cost !== null])
})

test('tokens that are written to the cache cost what the provider charges for that', async () => {
  const usage = { input_tokens: 0, cache_creation_input_tokens: 100_000, output_tokens: 1 }
  const events = [
    { type: 'message_start', message: { usage } },
    { type: 'message_delta', delta: { stop_reason: 'refusal' }, usage },
    { type: 'message_stop' },
  ]
  const { host } = await listen((_, response) =>
    response.end(events.map((each) => `data: ${JSON.stringify(each)}\n\n`).join('')),
  )
  const { generate, payer } = await setUp(SONNET, [], { baseUrl: `http://${host}` })
  await generate()
  expect(payer.spent).toMatchObject([{ inputTokens: 100_000, costUsd: expect.closeTo(0.375, 3) }])
})

test("a caller's model object is the run's model, with cache markers and a limit on silence", async () => {
  const replies = [hang()]
  const server = await startScriptedModel(() => replies.shift() ?? 'Mine.')
  onTestFinished(server.close)
  const object = createAnthropic({ baseURL: server.url, apiKey: 'key' })('claude-sonnet-4-5')
  const models = modelsOf({ object, limits: { streamSilenceMs: 300 } })
  const model = await models.get()
  expect([model.name, nameOf(object), model.priced, await models.resolve('opus')]).toEqual([
    SONNET,
    SONNET,
    true,
    undefined,
  ])
  expect(textOf((await model.generate(ask('Hi.'), createPayer())).reply)).toBe('Mine.')
  expect(server.requests.at(-1).raw.toString()).toContain('cache_control')
})

test('a model object that ignores its signal is stopped all the same', async () => {
  const payer = createPayer()
  const doStream = async () => ({ stream: new ReadableStream({ pull: payer.stop }) })
  const model = await modelsOf({
    object: { specificationVersion: 'v3', provider: 'mine', modelId: 'x', doStream },
  }).get()
  await expect(model.generate(ask('Hi.'), payer)).rejects.toThrow('stopped')
})
