import fs from 'node:fs'
import { fileURLToPath } from 'node:url'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { expect, test } from 'vitest'
import { crashing } from '../../test/crash.ts'
import { standInWorld } from '../../test/vendors.ts'
import { until, world } from '../../test/world.ts'

const modelAskedFor = (w) =>
  w
    .starts()
    .at(-1)
    .args.map((arg) => /^(?:--)?model="?([^"]+)/.exec(arg)?.[1])
    .find(Boolean)
const define = (w, name, fields) =>
  w.write(`${w.home}/agents/${name}.md`, `---\nname: ${name}\ndescription: x\n${fields}\n---\n`)

test.each([
  ['claude-code', 'opus', 'opus'],
  ['claude-code', 'anthropic/claude-x', 'claude-x'],
  ['claude-code', 'ollama/qwen3', undefined],
  ['codex', 'gpt-x', 'gpt-x'],
  ['codex', 'openai/gpt-x', 'gpt-x'],
  ['codex', 'sonnet', undefined],
])('%s with --model %s is asked for %s', async (agent, model, asked) => {
  const w = await standInWorld()
  const handle = await w.baton.run('Go.', { agent, model })
  await handle.result
  expect(modelAskedFor(w)).toBe(asked)
  expect(handle.banner).toContain(asked ?? `its default model; ${model} is for built-in agents`)
})

test('a vendor keeps its own default when only a key or BATON_MODEL names a model', async () => {
  const w = await standInWorld()
  w.env.BATON_MODEL = 'anthropic/claude-x'
  await w.run('Go.', { agent: 'claude-code' })
  expect(modelAskedFor(w)).toBeUndefined()
})

test("a definition's model goes to its vendor, and another vendor's is refused", async () => {
  const w = await standInWorld()
  define(w, 'fast', 'provider: claude-code\nmodel: haiku')
  define(w, 'odd', 'provider: codex\nmodel: anthropic/claude-x')
  await w.run('Go.', { agent: 'fast' })
  expect(modelAskedFor(w)).toBe('haiku')
  await expect(w.run('Go.', { agent: 'odd' })).rejects.toThrow('Codex cannot run anthropic/claude-x')
})

test('a list of tools is refused where the vendor cannot be held to it', async () => {
  const w = await standInWorld()
  for (const provider of ['codex', 'claude-code'])
    define(w, `on-${provider}`, `provider: ${provider}\ntools: Read, Grep`)
  await expect(w.run('Go.', { agent: 'on-codex' })).rejects.toThrow('do not support: toolFilter')
  await w.run('Go.', { agent: 'on-claude-code' })
  expect(w.starts()[0].args).toContain('--tools=Read,Grep')
})

test.each([
  ['claude-code', 'claude auth login'],
  ['codex', 'codex login'],
])('%s is refused before the run if it is logged out', async (agent, remedy) => {
  const w = await standInWorld()
  w.env.ANTHROPIC_API_KEY = w.env.OPENAI_API_KEY = undefined
  await expect(w.run('Go.', { agent })).rejects.toThrow(remedy)
})

test('a result that never comes is asked for three more times, and then the agent fails', async () => {
  const w = await standInWorld()
  const run = await w.run('Go.', { agent: 'codex', schema: { type: 'string' } })
  expect(run).toMatchObject({ status: 'failed', reason: { code: 'schema' }, result: 'Done.' })
  expect(w.starts()).toHaveLength(4)
})

test('a vendor is held to --max-steps', async () => {
  const w = await standInWorld()
  const step = { type: 'item.completed', item: { id: 'i', type: 'command_execution', command: 'ls' } }
  w.write(`${w.root}/steps`, `${JSON.stringify(step)}\n`.repeat(3))
  expect((await w.run(`{print ${w.root}/steps}`, { agent: 'codex', maxSteps: 2 })).reason.code).toBe('round-limit')
})

test('an answer that was committed is never asked for again, wherever Baton crashes', async () => {
  for (let commits = 0, crashed = true; crashed; commits++) {
    const w = await standInWorld()
    crashed = await (await crashing(w, commits))((baton) => baton.run('Go.', { agent: 'codex', id: 'r' }))
    const answered = (await w.events('r')).some(({ type }) => type === 'vendor.reply')
    const starts = w.starts().length
    expect(await w.resume('r')).toMatchObject({ result: 'Done.', usage: { inputTokens: 10 } })
    expect(w.starts().length - starts).toBe(answered ? 0 : 1)
  }
})

test("Baton's tools answer the official client, only with their task's token and only while it works", async () => {
  const w = await standInWorld()
  const handle = await w.baton.run('{hang}', { agent: 'acp:agent' })
  const [server] = (await until(() => w.starts()[0])).servers
  const connect = async (token) => {
    const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } })
    const requestInit = { headers: { authorization: `Bearer ${token}` } }
    await client.connect(new StreamableHTTPClientTransport(new URL(server.args.at(-1)), { requestInit }))
    return client
  }
  const token = server.env[0].value
  await expect(connect('0'.repeat(token.length))).rejects.toThrow()
  const client = await connect(token)
  const offered = (await client.listTools()).tools.map(({ name }) => name)
  expect([offered.includes('subagent'), offered.includes('write')]).toEqual([true, false])
  for (const [name, refusal] of Object.entries({ write: 'Unknown tool', task_stop: 'not a descendant of yours' })) {
    const result = await client.callTool({ name, arguments: { id: handle.id } })
    expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining(refusal) }] })
  }
  const post = (body, more) =>
    fetch(server.args.at(-1), { method: 'POST', body, headers: { authorization: `Bearer ${token}`, ...more } })
  const call = JSON.stringify({ id: 7, method: 'tools/call', params: { name: 'task_list', arguments: 'all' } })
  expect(await (await post(call)).json()).toMatchObject({ id: 7, error: { code: -32602 } })
  expect(await (await post('{')).json()).toMatchObject({ id: null, error: { code: -32600 } })
  expect((await post(call, { origin: 'http://page.invalid' })).status).toBe(403)
  await w.baton.cancel(handle.id)
  await handle.result
  await expect(client.ping()).rejects.toThrow()
})

test('a vendor is never taken from a folder that commands can write', async () => {
  const w = await standInWorld()
  fs.cpSync(w.bin, `${w.repo}/node_modules/.bin`, { recursive: true })
  w.env.PATH = `${w.repo}/node_modules/.bin`
  await expect(w.run('Go.', { agent: 'codex' })).rejects.toThrow('not on PATH')
})

test('a run that uses no vendor and no MCP server loads none of their code', async () => {
  const w = await world()
  const coverage = `${w.root}/coverage`
  expect((await w.spawn(['run', 'Go.'], { env: { NODE_V8_COVERAGE: coverage } }).done).code).toBe(0)
  const scripts = fs.readdirSync(coverage).flatMap((name) => JSON.parse(w.read(`${coverage}/${name}`)).result)
  const loaded = scripts.filter(({ url }) => url.includes('/dist/')).map(({ url }) => w.read(fileURLToPath(url)))
  expect(loaded.join()).toContain('agent.reply')
  expect(loaded.join().match(/vendor\.session|stream-json|session\/prompt|tools\/call/)).toBeNull()
})
