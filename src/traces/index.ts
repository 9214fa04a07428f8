// The OpenTelemetry SDK lives in a thread of its own. So it reads the run's environment and not this process's, its
// encoding takes no time from the run, and its retries against a dead collector end when the thread does.
import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { messageOf } from '../kernel/errors.ts'
import { packageFile, version } from '../kernel/package.ts'
import type { Run } from '../kernel/run.ts'
import type { Step } from './protocol.ts'
import { record } from './recorder.ts'

/** Exports the spans of a run that is about to work. Gives the function that ends them, which never rejects. */
export function trace(run: Run, env: NodeJS.ProcessEnv): () => Promise<void> {
  const standard = Object.entries(env).filter(([name, value]) => value && /^(OTEL_|TRACE(PARENT|STATE)$)/.test(name))
  const worker = new Worker(packageFile('dist/trace-worker.js'), {
    env: Object.fromEntries(standard),
    execArgv: [],
    workerData: version(),
  })
  const trouble = once(worker, 'message').then(([why]): string | undefined => why, messageOf)
  const send = (step: Step) => worker.postMessage(step)
  const withContent = env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT?.trim().toLowerCase() === 'true'
  const stop = record(run, send, withContent)

  return async () => {
    stop()
    send({ type: 'flush' })
    const patienceMs = run.settings.limits.traceFlushMs
    const late = once(AbortSignal.timeout(patienceMs), 'abort').then(() => `no answer within ${patienceMs} ms`)
    const why = await Promise.race([trouble, late])
    void worker.terminate()
    if (why) process.emitWarning(`Spans of ${run.id} did not reach the collector: ${why}.`, 'BatonTraces')
  }
}
