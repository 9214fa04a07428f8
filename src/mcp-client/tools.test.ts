import { once } from 'node:events'
import http from 'node:http'
import { json } from 'node:stream/consumers'
import { serve } from '@hono/node-server'
import { createMcpHandler } from '@modelcontextprotocol/server'
import { expect, onTestFinished, test } from 'vitest'
import { sampleServer } from '../../test/mcp-server.mjs'
import { standInWorld } from '../../test/vendors.ts'
import { BIN, until, world } from '../../test/world.ts'
import { packageFile } from '../kernel/package.ts'
import { hang, toolCall } from '../testing/index.ts'
import { textAt } from '../workspace/paths.ts'

const sample = (w, env) => ({ command: 'node', args: [packageFile('test/mcp-server.mjs'), `${w.root}/servers`], env })
const starts = (w) => (w.read(`${w.root}/servers`) ?? '').split('\n').filter(Boolean)
const running = (w) => starts(w).filter((pid) => textAt(`/proc/${pid}/cmdline`))

/** Makes these calls, one a step, and answers with their results. */
const calling =
  (...calls) =>
  ({ step, messages }) =>
    calls[step] ?? JSON.stringify(messages.filter(({ role }) => role === 'tool').map(({ text }) => text))
const call = (name, input) => toolCall(`mcp__db__${name}`, input)

async function listening() {
  const handler = createMcpHandler(() => sampleServer())
  const fetch = (request) =>
    request.headers.get('authorization') === 'Bearer right' ? handler.fetch(request) : new Response('', { status: 401 })
  const server = serve({ fetch, port: 0, hostname: '127.0.0.1', overrideGlobalObjects: false })
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { server, url: `http://127.0.0.1:${server.address().port}/mcp` }
}

/** The older transport: each GET opens a session, which the test can end. */
async function listeningWithSse({ mute = false } = {}) {
  const sessions = []
  const server = http.createServer(async (request, response) => {
    if (request.method === 'POST') {
      sessions[Number(request.url.slice(1))].onmessage(await json(request))
      return response.writeHead(202).end()
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
    if (mute) return
    const send = async (message) => void response.write(`data: ${JSON.stringify(message)}\n\n`)
    const session = { start: async () => {}, send, close: async () => void response.end() }
    response.on('close', () => (session.closed = true))
    await sampleServer(session.close).connect(session)
    response.write(`event: endpoint\ndata: /${sessions.push(session) - 1}\n\n`)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { sessions, config: { type: 'sse', url: `http://127.0.0.1:${server.address().port}/sse` } }
}

test("a server gets its own variables and none of Baton's keys, and every result becomes text", async () => {
  const look = (variable) => call('look', { variable })
  const w = await world(
    calling(
      look('OWN'),
      look('BATON_API_KEY'),
      look('CLAUDE_CODE_OAUTH_TOKEN'),
      call('files_change'),
      call('fail'),
      call('draw'),
    ),
  )
  w.env.GIVEN = w.env.CLAUDE_CODE_OAUTH_TOKEN = 'given'
  w.config({ mcpServers: { db: sample(w, { OWN: '${GIVEN} ${MISSING:-default}' }) } })
  expect(JSON.parse((await w.run('Go.')).result)).toEqual([
    'OWN is given default',
    'BATON_API_KEY is undefined',
    'CLAUDE_CODE_OAUTH_TOKEN is undefined',
    'changed',
    expect.stringContaining('no such row'),
    expect.stringContaining('image was left out'),
  ])
  expect(Math.max(...w.model.requests[0].tools.map(({ length }) => length))).toBe(64)
})

test("a run's agents share one connection, which is closed with the run", async () => {
  const w = await world((request) => {
    const children = ['a', 'b'].map((name) => toolCall('subagent', { prompt: `<child> ${name}` }))
    return calling(request.prompt.includes('<child>') ? call('files_change') : children)(request)
  })
  w.config({ mcpServers: { db: sample(w) } })
  expect((await w.run('Go.')).result.match(/changed/g)).toHaveLength(2)
  expect([starts(w).length, running(w)]).toEqual([1, []])
})

test('a connection over the network is closed with the run too', async () => {
  const w = await world(calling(call('files_change')))
  const { sessions, config } = await listeningWithSse()
  w.config({ mcpServers: { db: config } })
  expect((await w.run('Go.')).result).toBe('["changed"]')
  await until(() => sessions[0].closed)
})

test('two tools whose names differ only in a character that providers refuse are both offered', async () => {
  const w = await world(({ tools }) => tools.filter((name) => name.includes('__look')).join())
  w.config({ mcpServers: { 'my db': sample(w), 'my.db': sample(w) } })
  expect((await w.run('Go.')).result).toMatch(/^mcp__my_db__look,mcp__my_db__look_[\da-f]{8}$/)
})

test('a server does not outlive a Baton that is killed', async () => {
  const w = await world(hang)
  w.config({ mcpServers: { db: sample(w) } })
  const cli = w.spawn(['run', 'Go.'])
  await until(() => w.model.inFlight)
  expect(starts(w)).toHaveLength(1)
  await cli.kill()
  await until(() => !running(w).length)
})

test('a read-only agent gets only the tools that say they only read', async () => {
  const w = await world(({ tools }) => tools.filter((name) => name.startsWith('mcp__')).join())
  w.config({ mcpServers: { db: sample(w) } })
  expect((await w.run('Go.', { sandbox: 'read-only' })).result).toBe('mcp__db__look')
})

test('a call that stalls or kills its server fails alone, and the next one works', async () => {
  const w = await world(calling(call('stall'), call('die'), call('files_change')))
  w.config({ mcpServers: { db: sample(w) }, limits: { mcpCallMs: 1500 } })
  const [stalled, died, next] = JSON.parse((await w.run('Go.')).result)
  expect([stalled, died, next]).toEqual([
    expect.stringMatching(/timed out/i),
    expect.stringContaining('failed'),
    'changed',
  ])
  expect(starts(w)).toHaveLength(2)
})

test('a server on HTTP gets its headers, through the proxy that the environment names', async () => {
  const w = await world(calling(call('files_change')))
  Object.assign(w.env, { DB_TOKEN: 'right', HTTP_PROXY: (await listening()).url })
  w.config({ mcpServers: { db: { url: 'http://db.invalid/mcp', headers: { Authorization: 'Bearer ${DB_TOKEN}' } } } })
  expect((await w.run('Go.')).result).toBe('["changed"]')
})

test('when a server on SSE ends its stream, the call in flight fails and the next one has a new session', async () => {
  const w = await world(calling(call('files_change'), call('die'), call('files_change')))
  const { config, sessions } = await listeningWithSse()
  w.config({ mcpServers: { db: config } })
  expect(JSON.parse((await w.run('Go.')).result)).toEqual(['changed', expect.stringContaining('failed'), 'changed'])
  expect(sessions).toHaveLength(2)
})

test('a server that fails is refused before the run, with the cause and the remedy', async () => {
  const w = await world()
  const [open, closed] = [await listening(), await listening()]
  closed.server.close()
  for (const [db, cause, mcpConnectMs] of [
    [{ command: 'no-such-server' }, /Cannot find the program.*command, args and env.*config\.json/],
    [{ command: 'sh', args: ['-c', 'echo no database >&2; exit 1'] }, /no database/],
    [{ command: 'sleep', args: ['60'] }, /timed out/i, 100],
    [(await listeningWithSse({ mute: true })).config, /timed out/i, 100],
    [{ command: 'sh', env: { A: '${UNSET}' } }, /UNSET, which is not set/],
    [{ url: open.url }, /401.*url and headers/],
    [{ url: closed.url }, /ECONNREFUSED.*that it is running/],
  ]) {
    w.config({ mcpServers: { db }, limits: { mcpConnectMs } })
    await expect(w.run('Go.')).rejects.toThrow(cause)
  }
  await expect(w.run('Go.', { mcpServers: { db: { command: 'absent' } } })).rejects.toThrow('of the editor')
  expect([await w.baton.list(), w.model.requests]).toEqual([[], []])
})

test("a repository's server starts only once it is trusted", async () => {
  const w = await world()
  w.write('.mcp.json', JSON.stringify({ mcpServers: { db: sample(w) } }))
  await w.run('Go.')
  expect(starts(w)).toEqual([])
  await w.baton.trust()
  await w.run('Go.')
  expect(w.model.requests.at(-1).tools).toContain('mcp__db__look')
})

test("a vendor reaches a server through the run's own connection", async () => {
  const w = await standInWorld()
  w.config({ sandbox: 'full-access', mcpServers: { db: sample(w) } })
  expect((await w.run('{call mcp__db__files_change}', { agent: 'acp:agent' })).result).toBe('changed')
})

test("Baton's own MCP server is never given to a run's agents", async () => {
  const w = await world()
  w.config({ mcpServers: { baton: { command: 'node', args: [BIN, 'mcp', '--agent', 'codex'] } } })
  await w.run('Go.')
  expect(w.model.requests[0].tools.filter((name) => name.startsWith('mcp__'))).toEqual([])
})
