import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { world } from '../../test/world.ts'
import { loadConfig } from './load.ts'

const own = (config) => ({ '.baton/config.json': JSON.stringify(config) })
const load = (w, folder = '.') => loadConfig(w.home, path.join(w.repo, folder))
const SERVERS = {
  '.mcp.json': JSON.stringify({ mcpServers: { a: { type: 'stdio', command: 'a' }, b: { command: 'b' } } }),
}

const WIDER = {
  ...{ sandbox: 'full-access', network: true, approvals: 'wait', budgetUsd: 'none', budgetTokens: '2m' },
  ...{ concurrency: 17, maxAgents: 1001, maxDepth: 4, maxSteps: 501, limits: { goalVerifiers: 1 } },
  ...{ model: 'openai/gpt-5', baseUrl: 'http://localhost:1/v1', agent: 'acp:tool', setup: 'make', contextWindow: 9000 },
  ...{
    aliases: { a: 'b' },
    models: { 'a/b': { price: { input: 0, output: 0 } } },
    goalRoles: { verifier: { model: 'a' } },
  },
  mcpServers: { a: { command: 'a' } },
  acpFolders: ['~'],
}

test('an untrusted config raises nothing and starts nothing, and the run says what it passed over', async () => {
  const w = await world(undefined, own(WIDER))
  w.config({ budgetTokens: '1m' })
  expect((await load(w)).config).toEqual({ budgetTokens: 1e6 })
  const handle = await w.baton.run('Go.')
  expect(await handle.result).toMatchObject({ status: 'completed', model: 'compat/scripted', budget: { usd: 50 } })
  for (const key of Object.keys(WIDER)) expect(handle.warnings[0]).toContain(key)
  expect(handle.warnings[0]).toContain('baton trust')
})

test('an untrusted config narrows, and a flag still goes before it', async () => {
  const w = await world(
    undefined,
    own({ sandbox: 'read-only', network: false, budgetUsd: 5, budgetTime: '1h', maxDepth: 0 }),
  )
  w.config({ network: true, budgetUsd: 'none' })
  expect(await load(w)).toEqual({
    config: { sandbox: 'read-only', network: false, budgetUsd: 5, budgetTime: 3_600_000, maxDepth: 0 },
    trusted: false,
    warnings: [],
  })
  await w.run('Go.')
  await w.run('Go.', { sandbox: 'workspace-write' })
  expect(w.model.requests.map(({ tools }) => tools.includes('write'))).toEqual([false, true])
})

test('a trusted config goes over the home’s, table by table, and takes no endpoint to another provider', async () => {
  const w = await world(undefined, own({ sandbox: 'full-access', model: 'openai/gpt-5', aliases: { a: 'repository' } }))
  w.config({ model: 'compat/x', baseUrl: 'http://localhost:1/v1', aliases: { a: 'home', b: 'home' } })
  await w.baton.trust()
  expect((await load(w)).config).toEqual({
    sandbox: 'full-access',
    model: 'openai/gpt-5',
    aliases: { a: 'repository', b: 'home' },
  })
})

test('.mcp.json is passed over with a warning until it is trusted, and never replaces the user’s server', async () => {
  const w = await world(undefined, SERVERS)
  w.config({ mcpServers: { b: { command: 'mine' } } })
  const before = await load(w)
  expect([Object.keys(before.config.mcpServers), before.warnings]).toEqual([
    ['b'],
    [expect.stringMatching(/\.mcp\.json.*baton trust/)],
  ])
  const { code, out } = await w.cli('trust')
  expect([code, out]).toEqual([0, expect.stringContaining('.mcp.json')])
  expect(await load(w)).toMatchObject({
    config: { mcpServers: { a: { command: 'a' }, b: { command: 'mine' } } },
    warnings: [],
  })
})

test.each([
  '.mcp.json',
  '.baton/config.json',
  '.baton/agents/a.md',
  '.claude/agents/deep/a.md',
  '.claude/settings.local.json',
  '.codex/config.toml',
  'opencode.json',
])('trust ends when %s changes or appears', async (name) => {
  const w = await world(undefined, SERVERS, { git: false })
  await w.baton.trust()
  w.write('src/code.js', 'changed')
  expect((await load(w)).trusted).toBe(true)
  w.write(name, '{}')
  expect((await load(w)).trusted).toBe(false)
})

test('trust follows a link to the file behind it, and can be taken back', async () => {
  const w = await world(undefined, { 'servers.json': '{}' }, { git: false })
  fs.symlinkSync('servers.json', path.join(w.repo, '.mcp.json'))
  await w.baton.trust()
  w.write('servers.json', SERVERS['.mcp.json'])
  expect((await load(w)).trusted).toBe(false)
  await w.baton.trust()
  expect((await load(w)).trusted).toBe(true)
  await w.baton.trust({ revoke: true })
  expect((await load(w)).trusted).toBe(false)
})

test("trust outlasts the empty files that Claude Code's sandbox makes, and not their being filled", async () => {
  const w = await world(undefined, own({ network: true }))
  await w.baton.trust()
  for (const name of ['.mcp.json', '.claude/settings.json', '.claude/agents']) w.write(name, '')
  expect(await load(w)).toMatchObject({ trusted: true, config: { network: true } })
  w.write('.mcp.json', SERVERS['.mcp.json'])
  expect((await load(w)).trusted).toBe(false)
})

test('trust holds in a subfolder that adds nothing, and not in a copy of the repository', async () => {
  const w = await world(undefined, { ...own({ setup: 'make' }), 'app/a': '', 'lib/.mcp.json': '{}' })
  await w.baton.trust()
  fs.cpSync(w.repo, path.join(w.root, 'copy'), { recursive: true })
  const loaded = await Promise.all(['app', 'lib', '../copy'].map((folder) => load(w, folder)))
  expect(loaded.map(({ config }) => config.setup)).toEqual(['make', undefined, undefined])
})

test('a repository with no files of its own is not trusted, and one that is gone is no error', async () => {
  const w = await world(undefined, {}, { git: false })
  w.config({ maxDepth: 1 })
  expect(await w.baton.trust()).toEqual({ trusted: false, files: [] })
  for (const folder of ['.', 'gone', 'README.md/gone'])
    expect(await load(w, folder)).toEqual({ config: { maxDepth: 1 }, trusted: false, warnings: [] })
})

test('a config saved with a BOM and CRLF loads, and a wrong one is refused with its path and the cause', async () => {
  const w = await world(undefined, { '.baton/config.json': '\ufeff{\r\n  "maxDepth": 1\r\n}\r\n' }, { git: false })
  expect((await load(w)).config).toEqual({ maxDepth: 1 })
  w.write('.baton/config.json', '{ "sandbox": "readonly" }')
  await expect(w.run('Go.')).rejects.toThrow(/\.baton\/config\.json.*read-only.*sandbox/s)
  await expect(w.baton.trust()).rejects.toThrow('config.json')
})
