import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process'
import { once } from 'node:events'
import os from 'node:os'
import { BatonError, messageOf } from '../../kernel/errors.ts'
import type { Site } from '../site.ts'
import { findProcess, MARK_VARIABLE } from './table.ts'
import { endTree } from './tree.ts'

export interface Launch {
  argv: readonly string[]
  cwd: string
  env: NodeJS.ProcessEnv
  /** It runs in a pid namespace, which is empty by the time that the first process has exited. */
  contained?: boolean
}

export interface Started {
  process: ChildProcess
  exited: Promise<number>
  stop(): Promise<number>
}

/** Starts a program whose whole tree ends when it exits, when it is stopped, and when Baton dies. */
export async function start(site: Site, launch: Launch, stdio: StdioOptions): Promise<Started> {
  const { argv, cwd, env, contained = false } = launch
  const [program = '', ...args] = argv
  let exited = Promise.resolve(0)
  let ending: Promise<void> | undefined
  const end = () => (ending ??= endTree(watch.tree, site.settings.limits.stopGraceMs))
  const stop = () => end().then(() => exited)
  const watch = site.watchdog.watch(contained, stop)

  try {
    const child = spawn(program, args, {
      cwd,
      env: { ...env, [MARK_VARIABLE]: watch.tree.mark },
      stdio,
      detached: true,
    })
    if (child.pid === undefined) throw (await once(child, 'error'))[0]
    // Node has not reaped the child yet, so this pid is still its own.
    watch.started(child.pid, findProcess(child.pid)?.startedAt ?? 0)
    exited = once(child, 'exit').then(async ([code, signal]) => {
      // Bubblewrap exits by itself only when its namespace is empty, so there is nothing to look for.
      if (contained && !signal) ending ??= Promise.resolve()
      await end()
      watch.gone()
      return code ?? 128 + os.constants.signals[signal as NodeJS.Signals]
    })
    return { process: child, exited, stop }
  } catch (error) {
    watch.gone()
    if (!messageOf(error).includes('E2BIG')) throw new BatonError('unavailable', `Cannot start: ${messageOf(error)}`)
    throw new BatonError('limit', 'The command is too long for the system. Put its text in a file.')
  }
}
