// The test plays the vendor's part, with the official client, while the program itself hangs.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { expect, test } from 'vitest'
import { standInWorld } from '../../../test/vendors.ts'
import { until } from '../../../test/world.ts'

async function bridgeOfRun(options?) {
  const w = await standInWorld()
  const handle = await w.baton.run('{hang}', { agent: 'acp:agent', id: 'r', ...options })
  const [server] = (await until(() => w.starts()[0])).servers
  const [url, token] = [server.args.at(-1), server.env[0].value]
  async function connect(bearer = token) {
    const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } })
    const requestInit = { headers: { authorization: `Bearer ${bearer}` } }
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }))
    return client
  }
  const client = await connect()
  const call = (name, input = {}) => client.callTool({ name, arguments: input })
  const cancel = () => w.baton.cancel('r').then(() => handle.result)
  return { w, url, token, connect, client, call, cancel }
}

const refusal = (words) => ({ isError: true, content: [{ text: expect.stringContaining(words) }] })

test("Baton's tools answer only their task's token, as that task, and only while it works", async () => {
  const { token, connect, client, call, cancel } = await bridgeOfRun()
  await expect(connect('0'.repeat(token.length))).rejects.toThrow()
  const offered = (await client.listTools()).tools.map(({ name }) => name)
  expect([offered.includes('subagent'), offered.includes('write')]).toEqual([true, false])
  expect(await call('write')).toMatchObject(refusal('Unknown tool'))
  expect(await call('task_stop', { id: 'r' })).toMatchObject(refusal('not a descendant of yours'))
  await cancel()
  await expect(client.ping()).rejects.toThrow()
})

test('a request that is malformed, or comes from a web page, is refused', async () => {
  const { url, token, cancel } = await bridgeOfRun()
  const post = (body, more?) =>
    fetch(url, { method: 'POST', body, headers: { authorization: `Bearer ${token}`, ...more } })
  const call = JSON.stringify({ id: 7, method: 'tools/call', params: { name: 'task_list', arguments: 'all' } })
  expect(await (await post(call)).json()).toMatchObject({ id: 7, error: { code: -32602 } })
  expect(await (await post('{')).json()).toMatchObject({ id: null, error: { code: -32600 } })
  expect((await post(call, { origin: 'http://page.invalid' })).status).toBe(403)
  await cancel()
})

test('once a result is accepted, no other call runs', async () => {
  const { w, call, cancel } = await bridgeOfRun({ schema: { type: 'string' } })
  expect((await call('submit_result', { value: 'Done.' })).isError).toBeUndefined()
  expect(await call('subagent', { prompt: 'More.' })).toMatchObject(refusal('Your turn is over'))
  await cancel()
  expect(w.starts()).toHaveLength(1)
})

test('a vendor that waited for a child goes on only when it has a slot again', async () => {
  const { w, client, call, cancel } = await bridgeOfRun({ concurrency: 1 })
  await call('subagent', { prompt: '{hang}', background: true })
  let answered = false
  const waiting = call('task_output', { ids: ['r.1'], wait: 'all', timeout_ms: 1 }).then(() => (answered = true))
  const results = async () => (await w.events('r')).filter(({ type }) => type === 'vendor.result')
  await until(async () => w.starts().length === 2 && (await results()).length === 2)
  await client.ping()
  expect(answered).toBe(false)
  await w.baton.cancel('r.1')
  await waiting
  await cancel()
})
