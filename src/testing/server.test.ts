import { expect, onTestFinished, test, vi } from 'vitest'
import { hang, httpError, startScriptedModel, toolCall } from './index.ts'

const PATHS = {
  chat: '/chat/completions',
  anthropic: '/messages?beta=true',
  responses: '/responses',
  gemini: '/models/gemini-3-flash:generateContent',
}

async function start(script, options) {
  const model = await startScriptedModel(script, options)
  onTestFinished(model.close)
  const post = (protocol, body, signal) =>
    fetch(model.url + PATHS[protocol], { method: 'POST', body: JSON.stringify({ max_tokens: 2000, ...body }), signal })
  return { model, post }
}

const schema = { type: 'object', properties: { n: { type: 'number' } } }
const user = (content) => ({ role: 'user', content })
const assistant = (...content) => ({ role: 'assistant', content })
const text = (text, more) => ({ type: 'text', text, ...more })
const use = (id) => ({ type: 'tool_use', id, name: 'read', input: { path: 'a' } })
const used = (id) => ({ type: 'tool_result', tool_use_id: id, content: 'Result.' })
const called = (json) => ({ role: 'assistant', tool_calls: [{ id: '1', function: { name: 'read', arguments: json } }] })
const toolResult = { role: 'tool', tool_call_id: '1', content: 'Result.' }
const geminiCall = { functionCall: { name: 'read', args: { path: 'a' } } }
const geminiResult = { parts: [{ functionResponse: { name: 'read', response: { content: 'Result.' } } }] }
const hi = [user('Hi.')]

const CONVERSATIONS = {
  chat: {
    messages: [{ role: 'system', content: 'System.' }, ...hi, called('{"path":"a"}'), toolResult],
    tools: [{ function: { name: 'submit_result', parameters: schema } }],
  },
  anthropic: {
    system: 'System.',
    messages: [...hi, assistant(text('Reading.'), use('1')), user([used('1')])],
    tools: [{ name: 'submit_result', input_schema: schema }],
  },
  responses: {
    instructions: 'System.',
    input: [
      ...hi,
      assistant({ type: 'output_text', text: 'Reading.' }),
      { type: 'function_call', call_id: '1', name: 'read', arguments: '{"path":"a"}' },
      { type: 'function_call_output', call_id: '1', output: 'Result.' },
    ],
    tools: [{ type: 'function', name: 'submit_result', parameters: schema }],
  },
  gemini: {
    systemInstruction: { parts: [{ text: 'System.' }] },
    contents: [
      { parts: [{ text: 'Hi.' }] },
      { role: 'model', parts: [{ ...geminiCall, thoughtSignature: 'skip_thought_signature_validator' }] },
      geminiResult,
    ],
    tools: [{ functionDeclarations: [{ name: 'submit_result', parametersJsonSchema: schema }] }],
  },
}

test.each(Object.entries(CONVERSATIONS))('a script sees the same over %s', async (protocol, body) => {
  const { model, post } = await start(() => ({ text: 'Whole.', calls: [toolCall('submit_result', { n: 1 })] }))
  expect(JSON.stringify(await (await post(protocol, body)).json())).toMatch(/Whole\..*submit_result/)
  const [request] = model.requests
  const { system, prompt, step, transcript, latest, tools, messages } = request
  expect([system, prompt, step, transcript, latest]).toEqual(['System.', 'Hi.', 1, 'Hi.\nResult.', 'Result.'])
  expect([request.protocol, tools, request.schema]).toEqual([protocol, ['submit_result'], schema])
  expect(messages[1].calls).toMatchObject([{ name: 'read', input: { path: 'a' } }])
})

const marked = text('Hi.', { cache_control: { type: 'ephemeral' } })
const anthropicTool = (input_schema) => ({ messages: hi, tools: [{ name: 'a', input_schema }] })
const openAiTool = (parameters, strict) => ({ input: hi, tools: [{ type: 'function', name: 'a', parameters, strict }] })

test.each([
  ['chat', { messages: [...hi, called('{}')] }, /straight after/],
  ['chat', { messages: [...hi, called('{}'), user('Wait.'), toolResult] }, /straight after/],
  ['chat', { messages: [...hi, toolResult] }, /answers no call/],
  ['chat', { messages: [...hi, called('{}'), toolResult, called('{}'), toolResult] }, /Two tool calls/],
  ['chat', { messages: [...hi, called('{"a'), toolResult] }, /not valid/],
  ['chat', { messages: hi, tools: [] }, /empty array/],
  ['chat', { model: 'deepseek-v4-pro', messages: [...hi, called('{}'), toolResult] }, /reasoning_content/],
  ['chat', { prompt: 'Hi.' }, /malformed/],
  ['anthropic', { messages: [...hi, assistant(use('1')), user([text('First.'), used('1')])] }, /straight after/],
  ['anthropic', { messages: [...hi, assistant(use('a.b')), user([used('a.b')])] }, /forbidden character/],
  ['anthropic', { messages: [user([text(' ')])] }, /white space/],
  ['anthropic', { messages: [...hi, assistant(), ...hi] }, /no content/],
  ['anthropic', { messages: [user('\ud83c')] }, /surrogate/],
  [
    'anthropic',
    { messages: [...hi, assistant({ type: 'thinking', thinking: 'Hmm.' }, text('So')), ...hi] },
    /signature/,
  ],
  ['anthropic', { messages: [...hi, assistant({ type: 'thinking', thinking: 'Hmm.' }), ...hi] }, /final block/],
  ['anthropic', { messages: [...hi, assistant(text('So'))] }, /end with a user/],
  ['anthropic', { messages: [user(Array(5).fill(marked))] }, /At most 4/],
  ['anthropic', { messages: hi, thinking: { budget_tokens: 2000 } }, /budget_tokens/],
  ['anthropic', anthropicTool({ type: 'array' }), /type "object"/],
  ['anthropic', anthropicTool({ type: 'object', anyOf: [] }), /top level/],
  ['anthropic', anthropicTool({ type: 'object', properties: { 'a b': {} } }), /parameter name/],
  ['anthropic', anthropicTool({ type: 'object', properties: { a: { items: [{}] } } }), /2020-12/],
  ['responses', openAiTool({ type: 'object', properties: { a: { type: 'array' } } }), /no items/],
  ['responses', openAiTool(schema, true), /additionalProperties/],
  [
    'responses',
    { input: [...hi, { type: 'reasoning', id: 'rs_1' }, assistant(text('So'))], store: false },
    /not found/,
  ],
  ['responses', { input: [...hi, { type: 'reasoning', id: 'rs_1' }, ...hi] }, /following item/],
  [
    'responses',
    { input: [...hi, { type: 'function_call_output', call_id: 'x'.repeat(65), output: '' }] },
    /at most 64/,
  ],
  [
    'responses',
    { input: [...hi, { type: 'reasoning', id: 'rs_1', encrypted_content: 'x' }, assistant(text('So'))] },
    /verified/,
  ],
  ['gemini', { contents: [{ parts: [] }] }, /empty/],
  ['gemini', { contents: [{ role: 'model', parts: [geminiCall] }, geminiResult] }, /thought_signature/],
  ['gemini', { contents: [], tools: [{ functionDeclarations: [{ name: 'a', parameters: { const: 1 } }] }] }, /Unknown/],
])('%s refuses %j', async (protocol, body, reason) => {
  const { model, post } = await start(() => 'Never.')
  const response = await post(protocol, body)
  expect([response.status, model.served, model.refusals]).toEqual([400, 0, [(await response.json()).error.message]])
  expect(model.refusals[0]).toMatch(reason)
})

test('it counts what it served and what is in flight', async () => {
  const usage = { inputTokens: 9, outputTokens: 1 }
  const { model, post } = await start(() => 'One.', { usage, record: false })
  for (const _ of [1, 2]) expect(await (await post('chat', { messages: hi })).text()).toContain('One.')
  model.script = () => httpError(429, { headers: { 'retry-after': '3' } })
  expect((await post('chat', { messages: hi })).headers.get('retry-after')).toBe('3')
  expect(model).toMatchObject({ served: 2, requests: [], usage: { inputTokens: 18, outputTokens: 2 } })

  model.script = hang
  const controller = new AbortController()
  const held = post('chat', { messages: hi }, controller.signal).catch(() => {})
  await vi.waitFor(() => expect(model.inFlight).toBe(1), 10_000)
  controller.abort()
  await held
  await vi.waitFor(() => expect(model.inFlight).toBe(0), 10_000)
})

test('a script that throws is reported, not retried', async () => {
  const { model, post } = await start(() => JSON.parse('{'))
  expect([(await post('chat', { messages: hi })).status, model.refusals]).toEqual([
    400,
    [expect.stringMatching(/threw/)],
  ])
})
