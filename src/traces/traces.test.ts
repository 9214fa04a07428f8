import { once } from 'node:events'
import http from 'node:http'
import { buffer } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { until, world } from '../../test/world.ts'
import { Run } from '../kernel/run.ts'
import { hang, httpError, toolCall } from '../testing/index.ts'

const plain = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]))

/** A world that exports to an OTLP collector on loopback. `answer` stands in for a collector that is unwell. */
async function traced(script, { answer = (response) => response.end(), files, ...env } = {}) {
  const w = await world(script, files)
  const posts = []
  const collector = http.createServer(async (request, response) => {
    posts.push({ path: request.url, headers: request.headers, body: await buffer(request) })
    answer(response)
  })
  await once(collector.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => collector.close().closeAllConnections())
  const endpoint = `http://127.0.0.1:${collector.address().port}`
  Object.assign(w.env, { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json', ...env })
  // However slow the machine, a collector that answers is waited for.
  w.config({ limits: { traceFlushMs: 600_000 } })
  const batches = () => posts.flatMap(({ body }) => JSON.parse(body).resourceSpans)
  const spans = () =>
    batches()
      .flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans))
      .map((span) => ({ ...span, attributes: plain(span.attributes) }))
  return Object.assign(w, {
    collector,
    posts,
    batches,
    spans,
    named: (name) => spans().filter((span) => span.name === name),
  })
}

const usage = { inputTokens: 100, cachedInputTokens: 40, outputTokens: 7 }
const reader = ({ step }) =>
  step ? { text: 'PRIVATE answer', usage } : { calls: [toolCall('read', { path: 'PRIVATE.md' }, 'call-1')], usage }
const FILES = { 'PRIVATE.md': 'PRIVATE content' }

test('a run, its tasks, requests and calls are one tree of spans, with no content', async () => {
  const w = await traced(reader, { files: FILES })
  const script = `export const meta = { name: 'audit' }; phase('Look'); return agent('PRIVATE prompt')`
  await (await w.baton.workflow({ script }, { id: 'r' })).result

  const byId = new Map(w.spans().map((span) => [span.spanId, span]))
  const pathOf = ({ name, parentSpanId }) => (parentSpanId ? `${pathOf(byId.get(parentSpanId))} > ${name}` : name)
  const agent = 'run workflow > invoke_workflow audit > invoke_agent general-purpose'
  expect(w.spans().map(pathOf)).toEqual([
    ...[`${agent} > chat scripted`, `${agent} > execute_tool read`, `${agent} > chat scripted`, agent],
    ...['run workflow > invoke_workflow audit', 'run workflow'],
  ])
  expect(w.named('chat scripted')[0]).toMatchObject({
    kind: 3,
    attributes: {
      ...{ 'gen_ai.operation.name': 'chat', 'gen_ai.provider.name': 'compat', 'gen_ai.request.model': 'scripted' },
      ...{
        'gen_ai.usage.input_tokens': 100,
        'gen_ai.usage.cache_read.input_tokens': 40,
        'gen_ai.usage.output_tokens': 7,
      },
    },
  })
  expect(w.named('execute_tool read')[0].attributes).toMatchObject({
    'gen_ai.tool.name': 'read',
    'gen_ai.tool.call.id': 'call-1',
  })
  expect(w.named('invoke_agent general-purpose')[0].attributes).toMatchObject({
    'baton.task.id': 'r.1',
    'baton.phase': 'Look',
    'baton.status': 'completed',
  })
  expect(w.spans().reduce((sum, { attributes }) => sum + (attributes['gen_ai.usage.input_tokens'] ?? 0), 0)).toBe(200)
  expect(w.posts.map(({ body }) => body).join()).not.toContain('PRIVATE')
})

test('content is exported only when the standard variable asks for it', async () => {
  const w = await traced(reader, { files: FILES, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'True' })
  await w.run('PRIVATE prompt')
  const [{ attributes: agent }] = w.named('invoke_agent general-purpose')
  expect(JSON.parse(agent['gen_ai.input.messages'])).toEqual([
    { role: 'user', parts: [{ type: 'text', content: 'PRIVATE prompt' }] },
  ])
  expect(JSON.parse(agent['gen_ai.output.messages'])).toMatchObject([
    { role: 'assistant', parts: [{ content: 'PRIVATE answer' }] },
  ])
  expect(w.named('execute_tool read')[0].attributes).toMatchObject({
    'gen_ai.tool.call.arguments': '{"path":"PRIVATE.md"}',
    'gen_ai.tool.call.result': expect.stringContaining('PRIVATE content'),
  })
})

test('a failure is a span’s status and class, without its message', async () => {
  const w = await traced(({ step }) =>
    step ? httpError(400, { message: 'PRIVATE' }) : toolCall('read', { path: 'PRIVATE' }),
  )
  await w.run('Go.')
  expect(w.spans().map(({ name, status, attributes }) => [name, status.code, attributes['error.type']])).toEqual([
    ['chat scripted', 0, undefined],
    ['execute_tool read', 2, 'tool_error'],
    ['chat scripted', 2, expect.any(String)],
    ['invoke_agent general-purpose', 2, 'model-error'],
    ['run agent', 2, 'model-error'],
  ])
  expect(w.posts.map(({ body }) => body).join()).not.toContain('PRIVATE')
})

test('a pause ends the open spans, a queued agent has none, and a resume is a new trace of the same run', async () => {
  const w = await traced(hang)
  const run = await w.baton.workflow(
    { script: `await parallel([() => agent('A'), () => agent('B')])` },
    { id: 'r', concurrency: 1 },
  )
  await until(() => w.model.inFlight)
  await run.pause()
  await run.result
  expect(w.named('invoke_agent general-purpose')).toMatchObject([{ attributes: { 'baton.status': 'paused' } }])
  w.model.script = () => 'Done.'
  await w.resume('r')
  const [first, second] = w.named('run workflow')
  expect(first.attributes).toMatchObject({ 'baton.run.id': 'r', 'baton.status': 'paused', 'baton.pause.code': 'user' })
  expect(second.attributes).toMatchObject({ 'baton.run.id': 'r', 'baton.status': 'completed' })
  expect(w.spans().filter(({ traceId }) => traceId === second.traceId)).toHaveLength(6)
})

test('a run that is handed over to another process is waiting, not paused', async () => {
  const w = await traced(hang)
  const work = vi.spyOn(Run.prototype, 'work')
  onTestFinished(() => work.mockRestore())
  const run = await w.baton.run('Go.')
  await until(() => w.model.inFlight)
  work.mock.contexts[0].handOver({ now: true })
  await run.result
  expect(w.named('run agent')).toMatchObject([{ attributes: { 'baton.status': 'waiting' } }])
})

test('what another back end spends goes on its agent’s span, with its tool calls beneath', async () => {
  const w = await traced()
  async function turn({ task }) {
    await task.commit()
    task.write({ type: 'agent.activity', tool: 'Read', input: 'PRIVATE' })
    task.spend({ ...usage, costUsd: 0.5 }, 'other/model')
    return { status: 'completed', value: 'ok' }
  }
  await (await w.open({ providers: [{ name: 'other', capabilities: {}, turn }] }).run('Go.', { agent: 'other' })).result
  const [agent] = w.named('invoke_agent general-purpose')
  expect(agent.attributes).toMatchObject({
    'gen_ai.provider.name': 'other',
    'gen_ai.usage.input_tokens': 100,
    'baton.usage.cost_usd': 0.5,
  })
  expect(w.named('execute_tool Read')).toMatchObject([{ parentSpanId: agent.spanId }])
  expect(w.posts.map(({ body }) => body).join()).not.toContain('PRIVATE')
})

test('the standard sampler decides what is exported', async () => {
  const w = await traced(undefined, { OTEL_TRACES_SAMPLER: 'always_off' })
  await w.run('Go.')
  expect(w.posts).toEqual([])
})

test('the standard variables give the service, the headers and the caller’s span', async () => {
  const [traceId, parentSpanId] = ['a'.repeat(32), 'b'.repeat(16)]
  const w = await traced(undefined, {
    ...{
      OTEL_SERVICE_NAME: 'nightly',
      OTEL_RESOURCE_ATTRIBUTES: 'team=shop',
      OTEL_EXPORTER_OTLP_HEADERS: 'x-team=shop',
    },
    TRACEPARENT: `00-${traceId}-${parentSpanId}-01`,
  })
  await w.run('Go.')
  expect(w.posts[0]).toMatchObject({ path: '/v1/traces', headers: { 'x-team': 'shop' } })
  expect(plain(w.batches()[0].resource.attributes)).toMatchObject({ 'service.name': 'nightly', team: 'shop' })
  expect(w.named('run agent')).toMatchObject([{ traceId, parentSpanId }])
})

test('the command exports protobuf by default, before it exits', async () => {
  const w = await traced(undefined, { OTEL_EXPORTER_OTLP_PROTOCOL: '' })
  expect(await w.cli('run', 'Go.')).toMatchObject({ code: 0, err: expect.not.stringContaining('collector') })
  expect(w.posts[0].headers['content-type']).toBe('application/x-protobuf')
  expect(w.posts[0].body.includes('invoke_agent general-purpose')).toBe(true)
})

test.each([{ OTEL_SDK_DISABLED: 'TRUE' }, { OTEL_TRACES_EXPORTER: 'none' }, { OTEL_EXPORTER_OTLP_ENDPOINT: '' }])(
  'with %o the exporter is never started',
  async (env) => {
    const w = await traced(undefined, env)
    const onWorker = vi.fn()
    process.on('worker', onWorker)
    onTestFinished(() => void process.off('worker', onWorker))
    await w.run('Go.')
    expect([w.posts, onWorker.mock.calls]).toEqual([[], []])
  },
)

test.each([
  ['is down', 'ECONNREFUSED', {}, (w) => w.collector.close()],
  ['never answers', 'no answer within 100 ms', { answer() {} }, (w) => w.config({ limits: { traceFlushMs: 100 } })],
  ['refuses', 'HTTP 401', { answer: (response) => response.writeHead(401).end() }],
  ['wants gRPC', 'not over grpc', { OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }],
])('a collector that %s costs one warning, and the command still ends well', async (_, why, options, prepare) => {
  // Had the command waited for the exporter to give up, the test would run out of time.
  const w = await traced(undefined, {
    OTEL_EXPORTER_OTLP_TIMEOUT: '600000',
    OTEL_BSP_EXPORT_TIMEOUT: '600000',
    ...options,
  })
  prepare?.(w)
  const { code, out, err } = await w.cli('run', 'Go.')
  expect([code, out]).toEqual([0, 'ok\n'])
  expect(err.match(/did not reach the collector.*/g)).toEqual([expect.stringContaining(why)])
})

test('the collector’s login reaches the collector, and no command', async () => {
  const w = await traced(({ step, latest }) => (step ? latest : toolCall('bash', { command: 'env | grep OTEL_' })), {
    OTEL_EXPORTER_OTLP_HEADERS: 'x-team=SECRET',
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: 'x-key=SECRET',
  })
  const { out } = await w.cli('run', 'Go.', '--sandbox', 'full-access')
  expect(out).toContain('OTEL_EXPORTER_OTLP_ENDPOINT')
  expect(out).not.toContain('SECRET')
  expect(w.posts[0].headers).toMatchObject({ 'x-team': 'SECRET', 'x-key': 'SECRET' })
})
