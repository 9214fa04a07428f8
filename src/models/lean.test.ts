import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { build } from 'rolldown'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { leanSdk } from '../../scripts/lean-sdk.mjs'
import { cutStream, httpError, resetConnection, silentStream, toolCall } from '../testing/index.ts'
import { PROVIDER_NAMES, PROVIDERS } from './providers.ts'
import { ask, listen, PROTOCOLS, READ, setUp, textOf } from './setup.cases.ts'

const folder = mkdtempSync(path.join(tmpdir(), 'baton-lean-'))
let bundled
beforeAll(async () => {
  const outfile = path.join(folder, 'models.cjs')
  const output = {
    dir: folder,
    format: 'cjs',
    entryFileNames: 'models.cjs',
    chunkFileNames: '[name].cjs',
    dynamicImportInCjs: false,
  }
  await build({ input: path.join(import.meta.dirname, 'index.ts'), platform: 'node', plugins: [leanSdk], output })
  bundled = process.getBuiltinModule('module').createRequire(outfile)(outfile).createModels
})
afterAll(() => rmSync(folder, { recursive: true }))

test.each([...PROTOCOLS, 'openrouter/scripted'])('%s gives the same bundled as on real web streams', async (name) => {
  const calls = [toolCall('read', { path: 'ü🌍'.repeat(20_000) })]
  const outcomes = []
  for (const create of [undefined, bundled]) {
    const whole = { reasoning: 'Hmm.', text: 'é🌍 '.repeat(200), calls, chunks: 200 }
    const replies = [httpError(500), resetConnection('Half'), cutStream(), whole, httpError(400), silentStream('Half')]
    const { generate, server, payer } = await setUp(name, replies, { create })
    const results = [await generate(ask('Look.', { tools: [READ] })), await generate()]
    expect(results[0].reply.content.at(-1).input).toEqual(calls[0].input)

    const stopped = generate()
    await vi.waitFor(() => expect(payer.streamed).toMatch(/Half$/), 10_000)
    payer.stop()
    await expect(stopped).rejects.toThrow('stopped')
    await vi.waitFor(() => expect(server.inFlight).toBe(0), 10_000)
    outcomes.push([
      results,
      server.requests.map(({ raw, headers }) => [`${raw}`, { ...headers, host: '', 'user-agent': '' }]),
    ])
  }
  expect(outcomes[1]).toEqual(outcomes[0])
})

test.each(PROTOCOLS)("a bundled request to %s touches neither Node's fetch nor its web streams", async (name) => {
  const { generate } = await setUp(name, ['Hello.'], { create: bundled, limits: { outageMs: 1 } })
  for (const name of ['Headers', 'Response', 'ReadableStream', 'TransformStream']) vi.stubGlobal(name, undefined)
  const result = await generate().finally(vi.unstubAllGlobals)
  expect(textOf(result.reply)).toBe('Hello.')
})

test.each([
  [PROTOCOLS[1], { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }],
  [
    PROTOCOLS[2],
    { type: 'error', sequence_number: 0, error: { type: 'server_error', code: 'server_error', message: 'Overloaded' } },
  ],
])('when a stream from %s opens with an error, its connection is freed all the same', async (name, error) => {
  let open
  const { host, sockets } = await listen((_, response) => {
    open = response
    response.write(`data: ${JSON.stringify(error)}\n\n`)
  })
  const { generate } = await setUp(name, [], {
    create: bundled,
    baseUrl: `http://${host}`,
    limits: { outageMs: 0, longestRetryMs: 1 },
  })
  // Each round leaves one connection in use, so a count that falls behind the rounds shows that one came back.
  for (let round = 1; sockets.size === round - 1; round++) {
    expect(round).toBeLessThan(20)
    await expect(generate()).rejects.toThrow('Overloaded')
    await new Promise((resolve) => open.end(resolve))
  }
})

test.each(PROVIDER_NAMES.filter((name) => PROVIDERS[name].usual))(
  'the bundle has the prices of %s',
  async (provider) => {
    const name = `${provider}/${PROVIDERS[provider].usual}`
    const outcomes = []
    for (const create of [undefined, bundled]) {
      const { generate, model, payer } = await setUp(name, [], { create })
      await generate()
      outcomes.push([model.contextWindow, payer.spent])
    }
    expect(outcomes[1]).toEqual(outcomes[0])
    expect(outcomes[1][1][0].costUsd).toBeGreaterThan(0)
  },
)
