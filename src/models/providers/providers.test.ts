import { json } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { toolCall } from '../../testing/index.ts'
import { answered, ask, listen, PROTOCOLS, READ, setUp } from '../setup.cases.ts'

const SONNET = 'anthropic/claude-sonnet-4-5'

/** The bodies of a turn's requests. */
async function steps(name, count, more, options) {
  const { generate, server } = await setUp(name, () => ({ reasoning: 'Hmm.', calls: [toolCall('read')] }), options)
  let request = ask('Look.', { tools: [READ], ...more })
  for (let step = 0; step < count; step++) request = answered(request, (await generate(request)).reply)
  expect(server.refusals).toEqual([])
  return server.requests.map(({ body }) => body)
}

test.each(PROTOCOLS)('each request to %s repeats the last one, cache markers aside', async (name) => {
  const bodies = JSON.parse(
    JSON.stringify(await steps(name, 20), (key, value) => (key === 'cache_control' ? undefined : value)),
  )
  const list = ['messages', 'input', 'contents'].find((key) => key in bodies[0])
  for (const [n, next] of bodies.slice(1).entries())
    expect({ ...next, [list]: next[list].slice(0, bodies[n][list].length) }).toEqual(bodies[n])
})

test('Anthropic is asked to cache the system prompt, the last request and this one', async () => {
  const { system, messages } = (await steps(SONNET, 4)).at(-1)
  const marked = messages.flatMap(({ content }, n) => (content.at(-1).cache_control ? n : []))
  expect([system[0].cache_control, marked]).toEqual([{ type: 'ephemeral' }, [4, 6]])
})

test.each([...PROTOCOLS, 'deepseek/deepseek-v4-pro'])(
  "%s takes a history with another provider's ids and reasoning",
  async (name) => {
    const calls = ['functions.read:0', 'functions_read_0', 'long'.repeat(30)].map((id) => toolCall('read', {}, id))
    const first = await setUp('compat/x', [{ reasoning: 'Hmm.', calls }, 'No thought.'])
    let request = ask('Look.')
    for (const _ of [1, 2]) request = answered(request, (await first.generate(request)).reply)
    const { generate, server } = await setUp(name, [])
    await generate(request)
    expect([server.refusals, server.served]).toEqual([[], 1])
  },
)

test.each(PROTOCOLS)('%s takes a history with a reply that was cut short while it thought again', async (name) => {
  const { generate, server } = await setUp(name, [{ reasoning: 'Hmm.', text: 'So far', finish: 'length' }])
  const { reply } = await generate()
  await generate(answered(ask('Hi.'), { content: reply.content.toReversed() }))
  expect([server.refusals, server.served]).toEqual([[], 2])
})

test('OpenAI is asked to store nothing', async () => {
  expect((await steps('openai/gpt-5', 1))[0]).toMatchObject({ store: false, include: ['reasoning.encrypted_content'] })
})

test.each([
  [PROTOCOLS[0], { reasoning_effort: 'high', max_tokens: 2000 }],
  [PROTOCOLS[1], { thinking: { type: 'enabled' } }],
  [PROTOCOLS[2], { reasoning: { effort: 'high' }, max_output_tokens: 2000 }],
  [PROTOCOLS[3], { generationConfig: { thinkingConfig: { thinkingLevel: 'high' }, maxOutputTokens: 2000 } }],
])('%s is given the effort and the output limit in its own terms', async (name, expected) => {
  const config = { models: { [name]: { maxOutputTokens: 2000 } } }
  expect((await steps(name, 2, { effort: 'high' }, { config }))[1]).toMatchObject(expected)
})

test("OpenRouter's reasoning details go back joined, on their message", async () => {
  const text = { type: 'reasoning.text', index: 0 }
  const sealed = { type: 'reasoning.encrypted', data: 'abc', index: 1 }
  const deltas = [
    ...[{ ...text, text: 'Hm' }, { ...text, text: 'm.' }, { ...text, signature: 'sig' }, sealed].map((detail) => ({
      reasoning_details: [detail],
    })),
    { content: 'Hello.' },
  ]
  const events = deltas.map((delta) => `data: ${JSON.stringify({ choices: [{ delta, finish_reason: 'stop' }] })}\n\n`)
  const bodies = []
  const { host } = await listen(async (request, response) => {
    bodies.push(await json(request))
    response.end(events.join(''))
  })
  const baseUrl = `http://${host}/v1`
  const { generate } = await setUp('openrouter/anthropic/claude-sonnet-4.5', [], { baseUrl })
  await generate(answered(ask('Hi.'), (await generate()).reply))
  expect(bodies[1].cache_control).toEqual({ type: 'ephemeral' })
  expect(bodies[1].messages[2].reasoning_details).toEqual([{ ...text, text: 'Hmm.', signature: 'sig' }, sealed])
})

test.each([
  [undefined, 4096, 4096],
  [undefined, 262_144, 262_144],
  [32_000, 4096, 4096],
  [32_000, 262_144, 32_000],
  [undefined, undefined, 128_000],
])('given the window %s, an Ollama that runs the model with %s is held to %s', async (contextWindow, served, held) => {
  const asked = []
  const models = [
    { name: 'other:latest', context_length: 1 },
    { name: 'qwen3:latest', context_length: served },
  ]
  const { host } = await listen(({ method, url }, response) => {
    asked.push(`${method} ${url}`)
    if (method === 'GET') response.end(served ? JSON.stringify({ models }) : '404 page not found')
    else response.end('data: {"choices":[{"delta":{"content":"Hi."},"finish_reason":"stop"}]}\n\n')
  })
  const { generate, model } = await setUp('ollama/qwen3', [], { baseUrl: `http://${host}/v1`, contextWindow })
  for (const _ of [1, 2]) expect([(await generate()).failure, model.contextWindow]).toEqual([undefined, held])
  expect(asked).toEqual(['POST /v1/chat/completions', 'GET /api/ps', 'POST /v1/chat/completions'])
})
