import { Writable } from 'node:stream'
import * as acp from '@agentclientprotocol/sdk'
import { expect, onTestFinished } from 'vitest'

/** The SDK's client on a `baton acp` with these flags. `decide` answers its requests for permission. */
export async function editor(w, flags = [], clientCapabilities = {}) {
  const cli = w.spawn(['acp', ...flags], { input: null, cwd: w.root })
  const input = new ReadableStream({
    start(controller) {
      cli.child.stdout.on('data', (text) => controller.enqueue(Buffer.from(text)))
      cli.done.then(() => controller.close())
    },
  })
  const { agent } = acp
    .client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void e.updates.push(params.update))
    .onRequest('session/request_permission', async (request) => ({ outcome: await e.decide(request) }))
    .connect(acp.ndJsonStream(Writable.toWeb(cli.child.stdin), input))
  onTestFinished(() => {
    for (const line of cli.out.split('\n').slice(0, -1)) expect(JSON.parse(line).jsonrpc).toBe('2.0')
    expect(cli.err).toBe('')
  })

  const where = { cwd: w.repo, mcpServers: [] }
  const e = {
    ...{ cli, agent, id: '', updates: [], decide: (_request) => ({ outcome: 'cancelled' }) },
    of: (kind) => e.updates.filter(({ sessionUpdate }) => sessionUpdate === kind),
    text: (who = 'agent_message') =>
      e
        .of(`${who}_chunk`)
        .map(({ content }) => content.text)
        .join(''),
    /** Each call as it now stands. */
    calls: () =>
      [...new Set(e.updates.flatMap(({ toolCallId }) => toolCallId ?? []))].map((id) =>
        Object.assign({}, ...e.updates.filter(({ toolCallId }) => toolCallId === id)),
      ),
    async open(more = {}) {
      e.id = (await agent.request('session/new', { ...where, ...more })).sessionId
      return e
    },
    async load(sessionId, more = {}, method = 'session/load') {
      await agent.request(method, { ...where, sessionId, ...more })
      e.id = sessionId
      return e
    },
    prompt: (text) =>
      agent.request('session/prompt', {
        sessionId: e.id,
        prompt: Array.isArray(text) ? text : [{ type: 'text', text }],
      }),
    cancel: () => agent.notify('session/cancel', { sessionId: e.id }),
  }
  await agent.request('initialize', { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities })
  return e
}

export const session = async (w, flags, capabilities) => (await editor(w, flags, capabilities)).open()
