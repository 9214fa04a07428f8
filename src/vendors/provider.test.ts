import fs from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { crashing } from '../../test/crash.ts'
import { standInWorld } from '../../test/vendors.ts'
import { world } from '../../test/world.ts'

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

test('an answer that ran out of output tokens is no success', async () => {
  const w = await standInWorld()
  const result = { type: 'result', subtype: 'success', is_error: false, result: 'Half', stop_reason: 'max_tokens' }
  w.write(`${w.root}/result`, `${JSON.stringify(result)}\n`)
  const run = await w.run(`{print ${w.root}/result}`, { agent: 'claude-code' })
  expect(run).toMatchObject({ status: 'paused', reason: { code: 'round-limit' } })
})

test("a trusted repository's vendor config is off in a worktree, and once it has changed during the run", async () => {
  const flow = `await agent('Trusted.')
    await agent('Apart.', { isolation: 'worktree' })
    await sh('echo "# Changed" >> .codex/config.toml')
    await agent('Changed.')`
  const w = await standInWorld({}, { 'flow.js': flow, '.codex/config.toml': '# Seen\n' })
  await w.baton.trust()
  await (await w.baton.workflow('flow.js', { agent: 'codex' })).result
  expect(w.starts().map(({ args }) => args.join().includes('untrusted'))).toEqual([false, true, true])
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
