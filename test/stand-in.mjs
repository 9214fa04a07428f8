// Speaks as Claude Code, as Codex or as an ACP agent, and does what the word in braces in its prompt says.
import { spawn } from 'node:child_process'
import { appendFileSync, readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'

const [dialect, record, ...args] = process.argv.slice(2)
const print = (value) => console.log(JSON.stringify(value))
const forEver = () => new Promise(() => setInterval(() => {}, 1000))

if (args.includes('--version')) console.log('9.8.7')
else if (args.includes('status')) console.log('{ "loggedIn": false } Not logged in')
else if (process.env.STAND_IN === 'old') {
  console.error("error: unknown option '--new-flag'")
  process.exitCode = 2
} else await { claude, codex, agent }[dialect]()

/** Gives its answer, if it gets as far as one. */
async function behave(prompt, voice, more = {}) {
  appendFileSync(record, `${JSON.stringify({ pid: process.pid, args, prompt, ...more })}\n`)
  const [, word, detail] = /\{(\w+) ?(.*?)\}/.exec(prompt) ?? []
  if (word === 'crash' || (word === 'stumble' && !prompt.includes('cut off'))) {
    voice.say('Half done.')
    console.error(`Error: out of memory with ${process.env.ANTHROPIC_API_KEY}`)
    process.exit(9)
  }
  if (word === 'vanish') process.exit(0)
  if (word === 'garbage') {
    process.stdout.write('Welcome!\n{"cut":\n[1]\nnull\n\x1b[31m\xff\n{}\n')
    print({ type: 'novelty' })
    print({
      jsonrpc: '2.0',
      method: 'session/update',
      params: { sessionId: 's', update: { sessionUpdate: 'novelty' } },
    })
    process.stderr.write('noise\n'.repeat(100_000))
  }
  if (word === 'print') process.stdout.write(readFileSync(detail))
  if (word === 'say') return decodeURIComponent(detail)
  if (word === 'variable') return `It is ${process.env[detail]}.`
  if (word === 'stubborn' || word === 'linger') process.on('SIGTERM', () => {})
  if (word === 'stubborn') spawn('sh', ['-c', `trap '' TERM; ${detail}`], { detached: true, stdio: 'inherit' })
  if (word === 'linger') void forEver()
  if (word === 'hang' || word === 'stubborn') await forEver()
  return (await voice[word]?.(detail)) ?? 'Done.'
}

async function claude() {
  const prompt = await text(process.stdin)
  print({ type: 'system', subtype: 'init', session_id: 's', model: 'stand-in' })
  const say = (text) => print({ type: 'assistant', message: { content: [{ type: 'text', text }] } })
  print({ type: 'result', subtype: 'success', is_error: false, result: await behave(prompt, { say }) })
}

async function codex() {
  const prompt = await text(process.stdin)
  print({ type: 'thread.started', thread_id: 's' })
  const say = (text) => print({ type: 'item.completed', item: { id: 'i', type: 'agent_message', text } })
  say(await behave(prompt, { say }))
  print({ type: 'turn.completed', usage: { input_tokens: 10, output_tokens: 1 } })
}

/** It can only load a session, which replays it, and takes MCP servers only on standard input and output. */
async function agent() {
  const send = (message) => print({ jsonrpc: '2.0', ...message })
  const update = (update) => send({ method: 'session/update', params: { sessionId: 's', update } })
  const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } })
  let servers
  let decided
  const voice = {
    say,
    draft: (text) =>
      update({ sessionUpdate: 'agent_message_chunk', messageId: 'draft', content: { type: 'text', text } }),
    ask: (kind) =>
      new Promise((resolve) => {
        decided = ({ outcome }) => resolve(outcome.optionId)
        const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
          kind,
          name: kind,
          optionId: kind,
        }))
        const params = { sessionId: 's', toolCall: { toolCallId: 't', kind }, options }
        send({ id: 'ask', method: 'session/request_permission', params })
      }),
    submit: (value) => voice.call('submit_result', { value }),
    async call(name, input = {}) {
      const [{ command, args, env }] = servers
      const relay = spawn(command, args, { env: Object.fromEntries(env.map(({ name, value }) => [name, value])) })
      const params = { name, arguments: input }
      relay.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`)
      for await (const line of createInterface({ input: relay.stdout })) return JSON.parse(line).result.content[0].text
    },
    fail(how) {
      const [, code, message] = /(\S+) (.*)/.exec(how)
      throw { code: Number(code), message }
    },
  }
  const methods = {
    initialize: () => ({
      protocolVersion: Number(process.env.STAND_IN ?? 1),
      agentCapabilities: { loadSession: true },
    }),
    'session/new'({ mcpServers }) {
      servers = mcpServers
      return { sessionId: 's' }
    },
    'session/load'({ mcpServers }) {
      servers = mcpServers
      say('An old answer.')
      return {}
    },
    async 'session/prompt'({ prompt }) {
      say(await behave(prompt[0].text, voice, { servers }))
      return { stopReason: 'end_turn' }
    },
  }
  createInterface({ input: process.stdin }).on('line', async (line) => {
    const { id, method, params, result } = JSON.parse(line)
    if (id === 'ask') return decided(result)
    if (!method) return
    try {
      send({ id, result: await methods[method](params) })
    } catch (error) {
      send({ id, error })
    }
  })
}
