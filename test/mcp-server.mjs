// A small MCP server. Run as a program it serves standard input, and notes each start in the file that it is given.
import { appendFileSync } from 'node:fs'
import { Server } from '@modelcontextprotocol/server'
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio'

const say = (text, more) => ({ content: [{ type: 'text', text }], ...more })
const TOOLS = {
  look: ({ variable }) => say(`${variable} is ${process.env[variable]}`),
  'files.change': () => say('changed'),
  fail: () => say('no such row', { isError: true }),
  draw: () => ({ content: [{ type: 'image', data: 'AAAA', mimeType: 'image/png' }] }),
  stall: () => new Promise(() => {}),
  die: (_, die) => new Promise(() => die()),
  ['long'.repeat(20)]: () => say('long'),
}

export function sampleServer(die = () => process.exit(3)) {
  const server = new Server({ name: 'sample', version: '1' }, { capabilities: { tools: {} } })
  const describe = (name) => ({ name, inputSchema: { type: 'object' }, annotations: { readOnlyHint: name === 'look' } })
  server.setRequestHandler('tools/list', () => ({ tools: Object.keys(TOOLS).map(describe) }))
  server.setRequestHandler('tools/call', ({ params }) => TOOLS[params.name](params.arguments, die))
  return server
}

if (process.argv[1].endsWith('mcp-server.mjs')) {
  appendFileSync(process.argv[2], `${process.pid}\n`)
  console.log('Listening.\n{"level":"info"}')
  // Like many real ones, it does not exit when its input ends.
  setInterval(() => {}, 1000)
  await sampleServer().connect(new StdioServerTransport())
}
