// Clients for the front doors that are servers.
import { once } from 'node:events'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { BIN } from './world.mjs'

/** `args` are Node's, for a server on standard input and output. */
export async function openMcp({ cwd, env, onClose }, args = [BIN, 'mcp', '--max-agents', '20000']) {
  const client = new Client({ name: 'bench', version: '1' })
  onClose(() => client.close())
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env }))

  async function call(name, input = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input })
    if (isError) throw new Error(content[0].text)
    return content[0].text
  }

  /** Waits for the run that a `start_` tool has answered with. */
  async function finish(answer) {
    const { run } = JSON.parse(answer)
    for (;;) {
      const { status } = JSON.parse(await call('status', { run, wait: true }))
      if (status === 'completed') return run
      if (status !== 'running' && status !== 'waiting') throw new Error(`${run} is ${status}`)
    }
  }
  return { client, call, finish }
}

export async function openDashboard({ start }) {
  const url = new URL(await once(start([process.execPath, BIN, 'ui', '--port', '0']).stdout, 'data'))
  const headers = { authorization: `Bearer ${url.searchParams.get('token')}` }
  async function ask(route, body) {
    const response = await fetch(`${url.origin}/api/${route}`, {
      headers,
      method: body && 'POST',
      body: JSON.stringify(body),
    })
    if (!response.ok) throw new Error(await response.text())
    return response.text()
  }
  return { url, ask }
}
