import fs from 'node:fs'
import { expect, test } from 'vitest'
import { standInWorld } from '../../test/vendors.ts'
import { world } from '../../test/world.ts'
import { packageFile } from '../kernel/package.ts'

const byName = ({ findings }) => Object.fromEntries(findings.map((finding) => [finding.name, finding]))

/** Only the stand-ins are on its PATH. */
async function machine() {
  const w = await standInWorld()
  w.env.PATH = w.bin
  return w
}

test('doctor reports versions and what is missing, each with its remedy', async () => {
  const w = await machine()
  w.env.OPENAI_API_KEY = undefined
  const diagnosis = await w.baton.doctor()
  expect(diagnosis.ok).toBe(true)
  expect(byName(diagnosis)).toMatchObject({
    node: { status: 'ok', summary: process.versions.node },
    git: { status: 'warning', remedy: expect.stringContaining('Install git') },
    store: { status: 'ok', summary: expect.stringContaining('0 runs') },
    model: { status: 'ok', summary: expect.stringContaining('anthropic/') },
    'claude-code': { status: 'ok', summary: expect.stringContaining('9.8.7') },
    codex: { status: 'warning', remedy: expect.stringContaining('codex login') },
    opencode: { status: 'absent', remedy: expect.stringContaining('npm install') },
  })
})

test('having no model is a problem, unless a vendor runs the agents', async () => {
  const w = await machine()
  Object.assign(w.env, { ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined, CODEX_API_KEY: 'key' })
  const { code, out } = await w.cli('doctor')
  expect([code, out]).toEqual([1, expect.stringMatching(/problem +model +No model is set.*--agent codex/s)])
  w.config({ agent: 'codex' })
  expect((await w.cli('doctor', '--json')).json.ok).toBe(true)
})

test('a broken config or store does not hide the rest', async () => {
  const w = await machine()
  w.write(`${w.home}/config.json`, '{ "modle": 1 }')
  fs.mkdirSync(`${w.home}/baton.db`)
  expect(byName(await w.baton.doctor())).toMatchObject({
    config: { status: 'problem', summary: expect.stringContaining('config.json') },
    store: { status: 'problem' },
    node: { status: 'ok' },
  })
})

test("doctor connects to the user's MCP servers, to none of an untrusted repository's, and to no model", async () => {
  const w = await world(undefined, {
    '.mcp.json': '{ "mcpServers": { "own": { "command": "touch", "args": ["ran"] } } }',
  })
  w.env.PATH = `${w.root}/none`
  const good = { command: process.execPath, args: [packageFile('test/mcp-server.mjs'), '/dev/null'] }
  w.config({ mcpServers: { good, bad: { command: 'no-such-server' } } })
  const findings = byName(await w.baton.doctor())
  expect(findings).toMatchObject({
    'mcp good': { status: 'ok', summary: '7 tools' },
    'mcp bad': { status: 'problem', remedy: expect.stringContaining('remove it from mcpServers') },
    config: { status: 'warning', remedy: expect.stringContaining('baton trust') },
  })
  expect([findings['mcp own'], w.model.requests]).toEqual([undefined, []])
})
