// A vendor's next release may change any field of any event.
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { standInWorld } from '../../test/vendors.ts'

const usage = { input_tokens: 5, output_tokens: 2, cache_read_input_tokens: 1, cached_input_tokens: 1 }
const text = { type: 'text', text: 'Words.' }
const piece = (event) => ({ type: 'stream_event', event })
const item = (fields) => ({ type: 'item.completed', item: { id: 'i', status: 'completed', ...fields } })
const update = (sessionUpdate, fields) => ({ sessionId: 's', update: { sessionUpdate, ...fields } })

const DIALECTS = {
  'claude-code': {
    events: [
      { type: 'system', subtype: 'init', session_id: 's', model: 'm', mcp_servers: [{ name: 'a', status: 'ok' }] },
      { type: 'system', subtype: 'model_fallback', content: 'Another.' },
      piece({ type: 'message_start', message: { model: 'm', usage } }),
      piece({ type: 'content_block_delta', delta: text }),
      piece({ type: 'message_delta', usage, delta: { stop_reason: 'tool_use' } }),
      piece({ type: 'message_stop' }),
      { type: 'assistant', message: { content: [text, { type: 'tool_use', id: 't', name: 'Bash', input: text }] } },
      { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: 't', content: [text] }] } },
    ],
    endings: [
      { type: 'result', subtype: 'success', is_error: false, result: 'Done.', modelUsage: { m: { inputTokens: 9 } } },
      { type: 'result', subtype: 'success', is_error: true, errors: ['Busy.'], api_error_status: 429 },
    ],
  },
  codex: {
    events: [
      { type: 'thread.started', thread_id: 's' },
      { type: 'error', message: 'Reconnecting.' },
      item({ type: 'agent_message', text: 'Words.' }),
      item({ type: 'command_execution', command: 'ls', aggregated_output: 'a' }),
      item({ type: 'file_change', changes: [{ path: 'a' }] }),
      item({ type: 'mcp_tool_call', server: 'a', tool: 'b', arguments: text, result: { content: [text] } }),
    ],
    endings: [
      { type: 'turn.completed', usage },
      { type: 'turn.failed', error: { message: 'status 429' } },
    ],
  },
  'acp:agent': {
    wrap: (params) => ({ jsonrpc: '2.0', method: 'session/update', params }),
    events: [
      update('agent_message_chunk', { messageId: 'm', content: text }),
      update('agent_thought_chunk', { content: text }),
      update('tool_call', { toolCallId: 't', title: 'ls', rawInput: text }),
      update('tool_call_update', {
        toolCallId: 't',
        status: 'completed',
        content: [{ type: 'content', content: text }],
      }),
      update('usage_update', { used: 100, size: 1000, cost: { amount: 0.01, currency: 'USD' } }),
    ],
    endings: [],
  },
}

const odd = fc.oneof(fc.constantFrom(undefined, null, -1, 0.5, '7', '', [], [null], {}), fc.jsonValue({ maxDepth: 1 }))

/** The value with something else in one of its places, at any depth. */
function damaged(value) {
  const inner = Object.entries(typeof value === 'object' ? value : {}).map(([key, each]) =>
    damaged(each).map((other) => Object.assign(structuredClone(value), { [key]: other })),
  )
  return inner.length ? fc.oneof(odd, ...inner, ...inner) : odd
}

describe.each(Object.entries(DIALECTS))('%s', (agent, { events, endings, wrap = (event) => event }) => {
  async function runOn(w, stream) {
    w.write(`${w.root}/stream`, stream.map((event) => `${JSON.stringify(wrap(event))}\n`).join(''))
    const run = await w.run(`{print ${w.root}/stream}`, { agent, budgetUsd: 'none' })
    const { inputTokens, cachedInputTokens, outputTokens, costUsd } = run.usage
    for (const count of [inputTokens, cachedInputTokens, outputTokens]) expect(String(count)).toMatch(/^[1-9]\d*$|^0$/)
    expect(costUsd ?? 0).toBeGreaterThanOrEqual(0)
    return run
  }

  test('damaged events cost neither the answer nor the ledger', async () => {
    const stream = fc.sample(fc.oneof(fc.constantFrom(...events), ...events.map(damaged)), { seed: 1, numRuns: 1500 })
    const run = await runOn(await standInWorld(), stream)
    expect(run).toMatchObject({ status: 'completed', result: expect.stringMatching(/Done\.$/) })
  })

  if (!endings.length) return
  test('a damaged ending is an answer, a pause or passed over', async () => {
    const w = await standInWorld()
    for (const ending of fc.sample(fc.oneof(...endings.map(damaged)), { seed: 1, numRuns: 8 })) {
      const { status, reason } = await runOn(w, [ending])
      expect(reason?.code ?? status, JSON.stringify(ending)).toMatch(/^(completed|infra)$/)
    }
  })
})
