import { describe, expect, test } from 'vitest'
import { toolCall } from '../testing/index.ts'
import { replyOf } from './reply.ts'
import { answered, ask, callsOf, PROTOCOLS, READ, setUp, textOf, user } from './setup.cases.ts'

const withRead = () => ask('Look.', { tools: [READ] })

describe.each(PROTOCOLS)('%s', (name) => {
  test('text is streamed, and the spend is what the provider reported', async () => {
    const usage = { inputTokens: 900, cachedInputTokens: 600, outputTokens: 100 }
    const { generate, payer } = await setUp(name, [{ text: 'Héllo 🌍 there', chunks: 7, usage }])
    const { reply } = await generate()
    expect([textOf(reply), payer.streamed, reply.contextTokens]).toEqual(['Héllo 🌍 there', 'Héllo 🌍 there', 1000])
    expect(payer.spent).toEqual([{ ...usage, costUsd: name.startsWith('compat') ? null : expect.any(Number) }])
  })

  test('reasoning and signatures go back as they came', async () => {
    const calls = [toolCall('read', { path: 'a' }), toolCall('read', { path: 'b' })]
    const { generate, server } = await setUp(name, [{ reasoning: 'Both files.', text: 'Reading.', calls, chunks: 3 }])
    const request = withRead()
    const { reply } = await generate(request)
    expect(callsOf(reply).map(({ input }) => input)).toEqual([{ path: 'a' }, { path: 'b' }])
    await generate(answered(request, reply))
    expect(server.refusals).toEqual([])
    const sent = server.requests[1].raw.toString()
    expect(sent).toContain('Both files.')
    expect(sent).toMatch(/"(reasoning_content|signature|encrypted_content|thoughtSignature)":"(?!skip)/)
  })

  test('calls with missing or repeated ids each get their own', async () => {
    const calls = [
      toolCall('read', { n: 1 }, 'same'),
      toolCall('read', { n: 2 }, 'same'),
      toolCall('read', { n: 3 }, null),
    ]
    const { generate, server } = await setUp(name, () => calls)
    let request = withRead()
    for (let step = 0; step < 3; step++) {
      const { reply } = await generate(request)
      expect(callsOf(reply).map(({ input }) => input.n)).toEqual([1, 2, 3])
      request = answered(request, reply)
    }
    expect(server.refusals).toEqual([])
  })

  test.each(['stop', 'length', 'refusal'])('a valid call is kept when the finish reason is %s', async (finish) => {
    const { generate } = await setUp(name, [{ calls: [toolCall('read', { path: 'a' })], finish }])
    expect(callsOf((await generate(withRead())).reply)).toMatchObject([{ toolName: 'read', input: { path: 'a' } }])
  })

  test('blank text beside a call, an odd tool name and half a character leave a valid history', async () => {
    const { generate, server } = await setUp(name, [{ text: '\n\n', calls: [toolCall('multi tool.use')] }])
    const request = ask(`${'🌍'.slice(0, 1)} \\ud83c`, { tools: [READ] })
    const { reply } = await generate(request)
    expect(reply.content).toMatchObject([{ toolName: 'multi_tool_use' }])
    await generate(answered(request, reply))
    expect([server.refusals, server.requests[1].prompt]).toEqual([[], '\ufffd \\ud83c'])
  })

  test('running out of output tokens is marked, even with nothing but thought', async () => {
    const { generate, server } = await setUp(name, [
      { text: 'So far', finish: 'length' },
      { reasoning: 'Hmm', finish: 'length' },
    ])
    expect((await generate()).reply.truncated).toBe(true)
    const { reply } = await generate()
    expect(reply.truncated).toBe(true)
    await generate(answered(ask('Hi.'), reply))
    expect(server.refusals).toEqual([])
  })

  test('a refusal is a failure, and is paid for', async () => {
    const { generate, payer } = await setUp(name, [{ finish: 'refusal' }])
    expect([(await generate()).failure.code, payer.spent.length]).toEqual(['refusal', 1])
  })

  test('missing usage is estimated, and marked so', async () => {
    const { generate, payer } = await setUp(name, [{ text: 'x'.repeat(400), usage: null }])
    await generate(ask('y'.repeat(4000)))
    expect(payer.spent).toMatchObject([{ inputTokens: expect.closeTo(1020, -2), outputTokens: 100, estimated: true }])
  })

  test('a history that is too long is told from other errors', async () => {
    const { generate } = await setUp(name, [], { server: { contextWindow: 500 } })
    expect((await generate(ask('x'.repeat(4000)))).failure.code).toBe('context-length')
  })
})

test.each(PROTOCOLS.slice(0, 3))('broken arguments are reported, and leave a valid history on %s', async (name) => {
  const calls = [toolCall('read', '{"path": "a'), toolCall('read', '[1]'), toolCall('read', '')]
  const { generate, server } = await setUp(name, [calls])
  const request = withRead()
  const { reply } = await generate(request)
  expect(callsOf(reply).map(({ toolCallId, input }) => [input, reply.malformed[toolCallId]])).toEqual([
    [{}, expect.stringContaining('not valid JSON')],
    [{}, expect.stringContaining('object')],
    [{}, undefined],
  ])
  await generate(answered(request, reply))
  expect(server.refusals).toEqual([])
})

test.each([
  [{ unified: 'error', raw: 'MALFORMED_FUNCTION_CALL' }, 'empty'],
  [{ unified: 'length', raw: 'model_context_window_exceeded' }, 'context-length'],
])('text that ends with %j is no answer', (finishReason, kind) => {
  const received = { parts: [{ type: 'text', text: 'I will read it.' }], finish: { finishReason } }
  expect(replyOf(received, withRead(), 0).kind).toBe(kind)
})

test('sending changes nothing in a request', async () => {
  const freeze = (value) => {
    if (typeof value === 'object') Object.values(Object.freeze(value)).forEach(freeze)
    return value
  }
  for (const name of [...PROTOCOLS, 'openrouter/anthropic/claude-sonnet-4.5']) {
    const { generate } = await setUp(name, ['Fine.'])
    const messages = Array.from({ length: 40 }, (_, n) => user(`${n}`))
    expect(textOf((await generate(freeze({ ...withRead(), messages }))).reply)).toBe('Fine.')
  }
})
