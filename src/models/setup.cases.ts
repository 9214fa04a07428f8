import { once } from 'node:events'
import http from 'node:http'
import { onTestFinished } from 'vitest'
import { LIMITS } from '../kernel/limits.ts'
import { startScriptedModel } from '../testing/index.ts'
import { createModels } from './index.ts'

/** One model for each protocol. */
export const PROTOCOLS = ['compat/scripted', 'anthropic/claude-sonnet-4-5', 'openai/gpt-5', 'google/gemini-3.5-flash']
export const KEY = 'the-secret-key'

export const user = (text) => ({ role: 'user', content: [{ type: 'text', text }] })
export const ask = (text, more = {}) => ({ system: 'Be brief.', messages: [user(text)], tools: [], ...more })
export const READ = { name: 'read', description: 'Reads.', inputSchema: { type: 'object', properties: { path: {} } } }

export const callsOf = (reply) => reply.content.filter((part) => part.type === 'tool-call')
export const textOf = (reply) => reply.content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('')

/** The next request, as it is after a trip through the store. */
export function answered(request, reply) {
  const output = { type: 'text', value: 'done' }
  const results = callsOf(reply).map(({ toolCallId, toolName }) => ({
    type: 'tool-result',
    toolCallId,
    toolName,
    output,
  }))
  const next = results.length ? { role: 'tool', content: results } : user('Go on.')
  const step = JSON.parse(JSON.stringify([{ role: 'assistant', content: reply.content }, next]))
  return { ...request, messages: [...request.messages, ...step] }
}

/** A payer that notes what it is told, and rejects with the reason when it is paused. */
export function createPayer() {
  const controller = new AbortController()
  const payer = {
    signal: controller.signal,
    stop: () => controller.abort(new Error('stopped')),
    spent: [],
    shown: [],
    said: [],
    streamed: '',
    requesting: false,
    async request(attempt) {
      controller.signal.throwIfAborted()
      payer.requesting = true
      return attempt().finally(() => {
        payer.requesting = false
      })
    },
    spend: (usage) => payer.spent.push(usage),
    pause: (reason) => Promise.reject(reason),
    show: (text) => payer.shown.push(text),
    timed: () => {},
    say: (text) => payer.said.push(text),
    stream(text, restart) {
      payer.streamed = restart ? text : payer.streamed + text
    },
  }
  return payer
}

export const modelsOf = ({ limits, config = {}, env = {}, object, create = createModels, ...settings } = {}) =>
  create({
    settings: { ...settings, limits: { ...LIMITS, firstRetryMs: 1, ...limits } },
    config,
    env,
    model: object,
  })

/** `script` may be a list of replies, one for each request. */
export async function setUp(name, script, { server: serverOptions, ...options } = {}) {
  const server = await startScriptedModel(Array.isArray(script) ? () => script.shift() : script, serverOptions)
  onTestFinished(server.close)
  const models = modelsOf({ model: name, baseUrl: server.url, env: { BATON_API_KEY: KEY }, ...options })
  const model = await models.get()
  const payer = createPayer()
  return { server, models, model, payer, generate: (request = ask('Hi.')) => model.generate(request, payer) }
}

/** A server for what the scripted model cannot send. */
export async function listen(handler) {
  const sockets = new Set()
  const server = http.createServer(handler).on('connection', (socket) => sockets.add(socket))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { server, sockets, host: `127.0.0.1:${server.address().port}` }
}
