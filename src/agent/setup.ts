import { BatonError } from '../kernel/errors.ts'
import type { Services } from './services.ts'

const OUTPUT_CHARS = 2000

/** Runs `--setup`, if there is one, in a tree or the workspace. It is the user's, so only the run's ceiling limits it. */
export async function runSetup({ settings, workspace }: Services, tree?: string, signal?: AbortSignal): Promise<void> {
  if (!settings.setup) return
  const options = { signal, timeoutMs: settings.limits.setupTimeoutMs }
  const { exitCode, timedOut, output } = await workspace.at({ tree }).exec(settings.setup, options)
  if (exitCode === 0 && !timedOut) return
  const how = timedOut ? 'timed out' : `exited with ${exitCode}`
  throw new BatonError('unsupported', `--setup ${how}.\n${output.slice(-OUTPUT_CHARS)}`.trim())
}
