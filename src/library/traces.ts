import { messageOf } from '../kernel/errors.ts'
import type { Run } from '../kernel/run.ts'

function wantsTraces(env: NodeJS.ProcessEnv): boolean {
  if (env.OTEL_SDK_DISABLED?.trim().toLowerCase() === 'true') return false
  if (env.OTEL_TRACES_EXPORTER) return /\botlp\b/i.test(env.OTEL_TRACES_EXPORTER)
  return Boolean(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT)
}

/** Exports a run's spans if the environment asks for that, and gives the function that flushes them. Never rejects. */
export async function observeWithTraces(run: Run, env: NodeJS.ProcessEnv): Promise<() => Promise<void>> {
  try {
    if (wantsTraces(env)) return (await import('../traces/index.ts')).trace(run, env)
  } catch (error) {
    process.emitWarning(`${run.id} is not traced: ${messageOf(error)}`, 'BatonTraces')
  }
  return async () => {}
}
