// What `baton mcp` costs a client, beside an empty server on the same SDK and beside the same command in a shell.
import { openMcp } from '../harness/doors.mjs'
import { inTurn } from '../harness/measure.mjs'
import { beside, count, heading, size, table } from '../harness/report.mjs'
import { BIN, FAN_OUT, inWorld } from '../harness/world.mjs'

const EMPTY_SERVER = `
  import { McpServer } from '${import.meta.resolve('@modelcontextprotocol/server')}'
  import { serveStdio } from '${import.meta.resolve('@modelcontextprotocol/server/stdio')}'
  serveStdio(() => {
    const server = new McpServer({ name: 'empty', version: '1' })
    server.registerTool('nothing', {}, () => ({ content: [{ type: 'text', text: '' }] }))
    return server
  })`

heading('MCP server')
await inWorld({}, async (w) => {
  const rows = []
  /** Both give their answer as text, and `after` is given it. */
  async function compare(what, ours, baseline, theirs, after) {
    let answer
    const sized = (ask) => async () => ({ figures: { bytes: Buffer.byteLength((answer = await ask())) } })
    const { a, b } = await inTurn(7, { a: sized(ours), b: sized(theirs) }, { after: () => after?.(answer) })
    rows.push({ ...beside(what, a.ms, baseline, b.ms), Answer: size(a.bytes) })
  }

  let opened
  const toolsOf = (args) => async () => {
    opened = await openMcp(w, args)
    return JSON.stringify((await opened.client.listTools()).tools)
  }
  const empty = toolsOf(['--input-type=module', '-e', EMPTY_SERVER])
  await compare('From start to the list of tools', toolsOf(), 'An empty server', empty, () => opened.client.close())

  const { call, finish } = await openMcp(w)
  const shell = (args) => () => w.exec([process.execPath, BIN, ...args, '--json'])
  for (const agents of [10, 10_000]) {
    const run = await finish(await call('start_workflow', { script: FAN_OUT, args: { agents } }))
    await compare(
      `\`status\`, ${count(agents)} tasks`,
      () => call('status', { run }),
      '`baton status --json`',
      shell(['status', run]),
    )
  }
  await compare('`list`', () => call('list'), '`baton ls --json`', shell(['ls']))
  const start = () => call('start_agent', { prompt: 'Go.' })
  await compare(
    '`start_agent`, until it has an id',
    start,
    '`baton run --detach`',
    shell(['run', 'Go.', '--detach']),
    finish,
  )
  table(rows)
})
