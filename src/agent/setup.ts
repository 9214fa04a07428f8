import { BatonError } from '../kernel/errors.ts'
import { checkOut } from '../workspace/git/checkout.ts'
import { openGit } from '../workspace/git/index.ts'
import { folderOf } from '../workspace/git/worktree.ts'
import type { Services } from './services.ts'

const OUTPUT_CHARS = 2000

/** A folder, by default the workspace, that began as the commit `base` and now holds the commit `result`. */
interface SetupSite {
  tree?: string
  base: string
  result?: string
}

/**
 * Runs `--setup`, if there is one. On work that is half done it could fail or overwrite an edit, so it runs on the files
 * that the folder began with, and the work is then put back.
 */
export async function runSetup(services: Services, { tree, base, result = base }: SetupSite, signal?: AbortSignal) {
  const { setup } = services.settings
  if (!setup) return
  if (result === base) return execute(services, setup, tree, signal)
  const folder = folderOf(await openGit(services), tree)
  try {
    await checkOut(folder, base)
    await execute(services, setup, tree, signal)
  } finally {
    // The snapshot puts the setup's new files in the index, and the checkout then removes those that do not belong.
    await folder.snapshot()
    await checkOut(folder, result)
  }
}

/** The command is the user's, so only the run's ceiling limits it. */
async function execute({ settings, workspace }: Services, command: string, tree?: string, signal?: AbortSignal) {
  const options = { signal, timeoutMs: settings.limits.setupTimeoutMs }
  const { exitCode, timedOut, output } = await workspace.at({ tree }).exec(command, options)
  if (exitCode === 0 && !timedOut) return
  const how = timedOut ? 'timed out' : `exited with ${exitCode}`
  throw new BatonError('unsupported', `--setup ${how}.\n${output.slice(-OUTPUT_CHARS)}`.trim())
}
