import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { build } from 'rolldown'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { leanSdk } from '../../scripts/lean-sdk.mjs'
import { cutStream, httpError, resetConnection, silentStream, toolCall } from '../testing/index.ts'
import { ask, PROTOCOLS, READ, setUp } from './setup.cases.ts'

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
    outcomes.push([results, server.requests.map(({ raw, headers }) => [`${raw}`, { ...headers, host: '' }])])
  }
  expect(outcomes[1]).toEqual(outcomes[0])
})

test("a bundled request touches neither Node's fetch nor its web streams", async () => {
  const { generate } = await setUp('compat/scripted', ['Hello.'], { create: bundled })
  for (const name of ['Headers', 'Response', 'ReadableStream', 'TransformStream']) vi.stubGlobal(name, undefined)
  const result = await generate().finally(vi.unstubAllGlobals)
  expect(result.reply.content).toEqual([{ type: 'text', text: 'Hello.' }])
})
