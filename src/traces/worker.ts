// The exporter's thread. The SDK reads the endpoint, headers, sampler and limits from the standard variables.
import { subscribe } from 'node:diagnostics_channel'
import { parentPort, workerData } from 'node:worker_threads'
import { defaultTextMapGetter, ROOT_CONTEXT, type Span, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api'
import { getNumberFromEnv, setGlobalErrorHandler, W3CTraceContextPropagator } from '@opentelemetry/core'
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http'
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto'
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources'
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base'
import type { Description, Result, Step } from './protocol.ts'

/** The SDK's own 2,048 would drop spans when a thousand agents end together. */
const QUEUED_SPANS = 50_000
const { env } = process

const protocol = env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL || 'http/protobuf'
const Exporter = { 'http/protobuf': ProtobufExporter, 'http/json': JsonExporter }[protocol.trim().toLowerCase()]
if (!Exporter) throw new Error(`Baton exports over http/protobuf or http/json, and not over ${protocol}`)

// A flush sends the whole queue at once, and the exporter fails the batches that are over its limit.
const exporter = new Exporter({ concurrencyLimit: Number.POSITIVE_INFINITY })
const maxQueueSize = getNumberFromEnv('OTEL_BSP_MAX_QUEUE_SIZE') ?? QUEUED_SPANS
const provider = new BasicTracerProvider({
  resource: defaultResource()
    .merge(resourceFromAttributes({ 'service.name': 'baton', 'service.version': workerData }))
    .merge(detectResources({ detectors: [envDetector] })),
  spanProcessors: [new BatchSpanProcessor(exporter, { maxQueueSize })],
})
const tracer = provider.getTracer('baton-agents', workerData)
const carrier = { traceparent: env.TRACEPARENT, tracestate: env.TRACESTATE }
const caller = new W3CTraceContextPropagator().extract(ROOT_CONTEXT, carrier, defaultTextMapGetter)
const spans = new Map<string | undefined, Span>()

function start({ name, attributes, client, parent }: Description & { parent?: string }, startTime: number): Span {
  const above = spans.get(parent)
  const kind = client ? SpanKind.CLIENT : SpanKind.INTERNAL
  const options = { kind, attributes, startTime: new Date(startTime) }
  return tracer.startSpan(name, options, above ? trace.setSpan(caller, above) : caller)
}

function end(span: Span | undefined, { attributes = {}, error }: Result, at: number): void {
  if (error) span?.setAttribute('error.type', error).setStatus({ code: SpanStatusCode.ERROR })
  span?.setAttributes(attributes).end(new Date(at))
}

let trouble: string | undefined
function note(error: unknown): void {
  const { code, message } = Object(error)
  trouble ??= typeof code === 'number' ? `HTTP ${code}` : (code ?? message)
}
setGlobalErrorHandler(note)

async function flush(): Promise<void> {
  // The exporter would go on trying a collector that is not there. A reset may be only a stale connection.
  const unreachable = new Promise((_, reject) =>
    subscribe('http.client.request.error', (message) => {
      const { error } = message as { error: NodeJS.ErrnoException }
      if (error.code !== 'ECONNRESET') reject(error)
    }),
  )
  await Promise.race([provider.shutdown(), unreachable]).catch(note)
  parentPort?.postMessage(trouble)
}

parentPort?.on('message', (step: Step) => {
  switch (step.type) {
    case 'open':
      return spans.set(step.key, start(step, step.at))
    case 'close':
      end(spans.get(step.key), step, step.at)
      return spans.delete(step.key)
    case 'whole':
      return end(start(step, step.from), step, step.at)
    case 'flush':
      return flush()
  }
})
