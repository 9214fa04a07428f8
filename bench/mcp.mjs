// What `baton mcp` costs a client, beside an empty server on the same SDK and beside the same command in a shell.
// Usage: npm run build && node bench/mcp.mjs [ROUNDS]
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { startScriptedModel } from '../dist/testing.js'

const ROUNDS = Number(process.argv[2] ?? 15)
const BIN = fileURLToPath(new URL('../dist/baton.js', import.meta.url))
const EMPTY_SERVER = `
  import { McpServer } from '${import.meta.resolve('@modelcontextprotocol/server')}'
  import { serveStdio } from '${import.meta.resolve('@modelcontextprotocol/server/stdio')}'
  serveStdio(() => {
    const server = new McpServer({ name: 'empty', version: '1' })
    server.registerTool('nothing', {}, () => ({ content: [{ type: 'text', text: '' }] }))
    return server
  })`
const SCRIPT = `const all = []
  for (let done = 0; done < args.agents; done += 1000)
    all.push(...await parallel(Array.from({ length: Math.min(1000, args.agents) }, (_, n) => () => agent('Mend file ' + (done + n)))))
  return all`

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-bench-')))
const cwd = path.join(root, 'work')
const model = await startScriptedModel(() => 'ok', { record: false })
const env = {
  ...{ PATH: process.env.PATH, HOME: root, BATON_HOME: path.join(root, 'home') },
  ...{ BATON_MODEL: 'compat/scripted', BATON_BASE_URL: model.url, BATON_API_KEY: 'none' },
}
const clients = []

async function connect(...args) {
  const client = new Client({ name: 'bench', version: '1' })
  clients.push(client)
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env }))
  return client
}
const connectEmpty = () => connect('--input-type=module', '-e', EMPTY_SERVER)
const connectBaton = () => connect(BIN, 'mcp', '--max-agents', '10000')

async function call(client, name, input = {}) {
  const { content, isError } = await client.callTool({ name, arguments: input })
  if (isError) throw new Error(content[0].text)
  return content[0].text
}
const toolsOf = async (connecting) => JSON.stringify((await (await connecting).listTools()).tools)
const shell = (...args) =>
  execFileSync(process.execPath, [BIN, ...args], { cwd, env, maxBuffer: 2 ** 30, stdio: 'pipe' })

/** Takes turns, so that a busy machine slows all alike. Each contestant gives its answer; `between` is not timed. */
async function compare(title, contestants, between) {
  const rows = Object.entries(contestants).map(([name, run]) => ({ name, run, times: [] }))
  for (let round = 0; round < ROUNDS; round++)
    for (const row of rows) {
      const began = performance.now()
      row.answer = await row.run()
      row.times.push(performance.now() - began)
      await between?.(row.answer)
    }
  console.log(`\n${title}`)
  for (const { name, times, answer } of rows) {
    const median = times.sort((a, b) => a - b)[ROUNDS >> 1].toFixed(1)
    console.log(`  ${name.padEnd(28)}${median.padStart(8)} ms${String(Buffer.byteLength(answer)).padStart(10)} bytes`)
  }
}

fs.mkdirSync(cwd)
try {
  console.log(`Node ${process.version}, ${os.availableParallelism()} cores, median of ${ROUNDS}`)
  await compare(
    'From start to the list of tools',
    { 'an empty server': () => toolsOf(connectEmpty()), 'baton mcp': () => toolsOf(connectBaton()) },
    () => clients.pop().close(),
  )

  const [empty, baton] = [await connectEmpty(), await connectBaton()]
  async function finish(started) {
    const { run } = JSON.parse(started)
    for (;;) {
      const { status } = JSON.parse(await call(baton, 'status', { run, wait: true }))
      if (status === 'completed') return run
      if (status !== 'running' && status !== 'waiting') throw new Error(`${run} is ${status}`)
    }
  }

  for (const agents of [10, 10_000]) {
    const run = await finish(await call(baton, 'start_workflow', { script: SCRIPT, args: { agents } }))
    await compare(`With a run of ${agents} agents`, {
      'an empty tool': () => call(empty, 'nothing'),
      status: () => call(baton, 'status', { run }),
      'baton status --json': () => shell('status', run, '--json'),
      list: () => call(baton, 'list'),
      'baton ls --json': () => shell('ls', '--json'),
    })
  }
  await compare(
    'Until a run has its id',
    {
      start_agent: () => call(baton, 'start_agent', { prompt: 'Go.' }),
      'baton run --detach --json': () => shell('run', 'Go.', '--detach', '--json'),
    },
    finish,
  )
} finally {
  await Promise.all(clients.map((client) => client.close()))
  await model.close()
  fs.rmSync(root, { recursive: true, maxRetries: 5 })
}
