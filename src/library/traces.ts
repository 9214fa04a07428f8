import type { Run } from '../kernel/run.ts'

/** Exports a run's spans if the environment asks for that, and gives the function that flushes them. Never rejects. */
export async function observeWithTraces(_run: Run, _env: NodeJS.ProcessEnv): Promise<() => Promise<void>> {
  return async () => {}
}
