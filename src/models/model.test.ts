import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test, vi } from 'vitest'
import { LIMITS } from '../kernel/limits.ts'
import { cutStream, emptyReply, hang, httpError, resetConnection, silentStream } from '../testing/index.ts'
import { Gate } from './gate.ts'
import { createModel } from './model.ts'
import { ask, createPayer, KEY, PROTOCOLS, setUp, textOf } from './setup.cases.ts'

const COMPAT = 'compat/scripted'

describe.each(PROTOCOLS)('%s', (name) => {
  test('errors, resets and cut or empty replies are retried, and only the whole reply is kept', async () => {
    const faults = [httpError(429), httpError(500), httpError(529), resetConnection(), resetConnection('Half')]
    const { generate, server, payer } = await setUp(name, [
      ...faults,
      cutStream(),
      cutStream(''),
      emptyReply(),
      'Whole.',
    ])
    expect([textOf((await generate()).reply), payer.streamed]).toEqual(['Whole.', 'Whole.'])
    expect(server.requests).toHaveLength(9)
    expect(new Set(server.requests.map(({ raw }) => raw.toString())).size).toBe(1)
  })

  test('a cut reply is paid for by estimate, and an error not at all', async () => {
    const { generate, payer } = await setUp(name, [httpError(500), cutStream(), 'Whole.'])
    await generate()
    expect(payer.spent.map(({ estimated }) => estimated)).toEqual([true, undefined])
  })

  test('a silent stream is given up', async () => {
    const replies = [hang(), silentStream(), silentStream('Half')]
    const { generate, server } = await setUp(name, replies, {
      limits: { streamSilenceMs: 100 },
    })
    expect(textOf((await generate()).reply)).toBe('ok')
    expect(server.requests.length).toBeGreaterThanOrEqual(4)
    await vi.waitFor(() => expect(server.inFlight).toBe(0), 10_000)
  })

  test('stopping the payer ends the request, and what was written is paid for', async () => {
    const { generate, server, payer } = await setUp(name, [silentStream('Half')])
    const result = generate()
    await vi.waitFor(() => expect(payer.streamed).toBe('Half'), 10_000)
    payer.stop()
    await expect(result).rejects.toThrow('stopped')
    expect(payer.spent).toMatchObject([{ outputTokens: 1, estimated: true }])
    await vi.waitFor(() => expect(server.inFlight).toBe(0), 10_000)
  })

  test('a bad key pauses at once, and is not quoted', async () => {
    const { generate, server } = await setUp(name, () => httpError(401, { message: `Incorrect key: ${KEY}` }))
    const pause = await generate().catch((reason) => reason)
    expect(pause).toMatchObject({ code: 'infra', message: expect.stringMatching(/Incorrect key.*BATON_API_KEY/) })
    expect([JSON.stringify(pause).includes(KEY), server.requests.length]).toEqual([false, 1])
  })

  test('any other 4xx fails the request alone', async () => {
    const { generate } = await setUp(name, [httpError(400, { message: 'Not like that' })])
    expect((await generate()).failure).toMatchObject({
      code: 'model-error',
      message: `${name}: HTTP 400: Not like that.`,
    })
  })
})

test('under a rate limit nobody fails or comes back early, and concurrency adapts', async () => {
  let working = 0
  const refused = []
  const { model, server } = await setUp(COMPAT, async (request) => {
    if (working >= 3) {
      refused.push(request)
      return httpError(429, { headers: { 'retry-after-ms': '100' } })
    }
    working++
    await sleep(20)
    working--
    return request.prompt
  })
  const prompts = Array.from({ length: 24 }, (_, n) => `${n}`)
  const payers = prompts.map(createPayer)
  const results = await Promise.all(prompts.map((prompt, n) => model.generate(ask(prompt), payers[n])))
  expect(payers.flatMap(({ said }) => said)).toEqual([expect.stringContaining('HTTP 429')])
  expect(results.map(({ reply }) => textOf(reply))).toEqual(prompts)
  // All but three are refused once. Without adapting, it takes about a hundred requests.
  expect(server.requests.length).toBeLessThan(60)
  for (const { prompt, at } of refused)
    expect(server.requests.find((retry) => retry.prompt === prompt && retry.at > at).at - at).toBeGreaterThan(95)
})

test("a wait for a quota's reset holds every model of the provider, outside any request, and is no outage", async () => {
  const spent = httpError(429, { headers: { 'retry-after': '7200' } })
  const { generate, models, server, payer } = await setUp(COMPAT, [spent], { limits: { outageMs: 1 } })
  const first = generate()
  await vi.waitFor(() => expect(payer.shown[0]).toContain('next try in 2 h'), 10_000)
  const other = createPayer()
  const second = (await models.get('compat/other')).generate(ask('Me too.'), other)
  await vi.waitFor(() => expect(other.shown).toEqual(['compat/other']), 10_000)
  expect([server.requests.length, payer.requesting, other.requesting]).toEqual([1, false, false])
  payer.stop()
  other.stop()
  await Promise.all([expect(first).rejects.toThrow(), expect(second).rejects.toThrow()])
})

test('a request that was let in while it waited for a slot is not sent if the gate has shut meanwhile', async () => {
  const [gate, payer, send] = [new Gate({ ...LIMITS, firstRetryMs: 1 }), createPayer(), vi.fn()]
  gate.tryEnter()
  gate.failed({ busy: true })
  const result = createModel({ name: COMPAT, send }, gate, LIMITS).generate(ask('Hi.'), payer)
  await vi.waitFor(() => expect(payer.shown).toEqual([COMPAT]), 10_000)
  payer.request = (attempt) => {
    gate.failed({ busy: true, waitMs: 7_200_000 })
    return attempt()
  }
  gate.leave()
  await vi.waitFor(() => expect(payer.shown).toEqual([COMPAT, 'thinking', COMPAT]), 10_000)
  payer.stop()
  await expect(result).rejects.toThrow('stopped')
  expect(send).not.toHaveBeenCalled()
})

test('a request that meets a stray error waits before it is repeated', async () => {
  const limits = { firstRetryMs: 3_600_000, longestRetryMs: 3_600_000 }
  const { generate, server, payer } = await setUp(COMPAT, [httpError(500)], { limits })
  const result = generate()
  await vi.waitFor(() => expect(payer.shown).toEqual([expect.stringMatching(/next try in \d\d min/)]), 10_000)
  payer.stop()
  await expect(result).rejects.toThrow()
  expect(server.requests).toHaveLength(1)
})

test.each([httpError(500), httpError(429), cutStream()])('a lasting outage pauses the run: %j', async (fault) => {
  const { generate, server } = await setUp(COMPAT, () => fault, { limits: { outageMs: 50 } })
  await expect(generate()).rejects.toMatchObject({
    code: 'infra',
    message: expect.stringContaining('has been failing'),
  })
  expect(server.requests.length).toBeGreaterThan(1)
})

test('one request that always fails pauses the run in the end, although others succeed', async () => {
  const { model, generate } = await setUp(
    COMPAT,
    async ({ prompt }) => {
      if (prompt !== 'Poison.') return 'Fine.'
      await model.generate(ask('Hi.'), createPayer())
      return httpError(500)
    },
    { limits: { outageMs: 50 } },
  )
  await expect(generate(ask('Poison.'))).rejects.toMatchObject({ code: 'infra' })
})

test('a server that is down is named while it is retried', async () => {
  const { generate, server } = await setUp(COMPAT, [], { limits: { outageMs: 20 } })
  await server.close()
  await expect(generate()).rejects.toMatchObject({ message: expect.stringContaining(new URL(server.url).origin) })
})

test('a model that keeps saying nothing is given up on instead of being paid for an hour', async () => {
  const { generate, payer } = await setUp(COMPAT, emptyReply)
  expect([(await generate()).failure.code, payer.spent.length]).toEqual(['empty-reply', 3])
})

test('a model that refuses an effort is asked without one from then on', async () => {
  const { generate, server } = await setUp(COMPAT, ({ body }) =>
    body.reasoning_effort ? httpError(400, { message: 'Unknown parameter: reasoning_effort' }) : 'Fine.',
  )
  for (const prompt of ['One.', 'Two.'])
    expect(textOf((await generate(ask(prompt, { effort: 'low' }))).reply)).toBe('Fine.')
  expect(server.requests.map(({ body }) => body.reasoning_effort)).toEqual(['low', undefined, undefined])
})
