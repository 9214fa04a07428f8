import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { BatonError, messageOf } from '../kernel/errors.ts'
import type { Settings } from '../kernel/settings.ts'
import { once } from '../util/once.ts'
import { randomName, realPath } from './paths.ts'
import { Watchdog } from './process/watchdog.ts'
import { type SandboxFinder, sandboxFinder } from './sandbox/state.ts'

export interface WorkspaceOptions {
  settings: Pick<Settings, 'cwd' | 'sandbox' | 'network' | 'limits'>
  /** `BATON_HOME` */
  home: string
  /** The run's id. */
  run: string
  /** The environment that Baton was given. */
  env: NodeJS.ProcessEnv
  /** Variables that no command gets, besides Baton's own. */
  secrets?: readonly string[]
  /** Where the run's trees and output go, if not in the home. */
  folder?: string
  /** No command leaves the sandbox, whoever approved it. */
  sealed?: boolean
}

/** What all the places of one run share. Every path is real. */
export interface Site {
  settings: WorkspaceOptions['settings']
  /** Baton's environment without the providers' keys and its own variables. */
  env: NodeJS.ProcessEnv
  home: string
  userHome: string
  sealed?: boolean
  trees: string
  output: string
  /** A folder in `output` for what tasks printed or answered. Only a task that was told a file's name can open it. */
  saved: string
  createdAt: number
  /** The folder that is removed when the run ends. It exists after `makeScratch`. */
  scratch: string
  /** The private temporary folder, inside `scratch`. */
  temp: string
  makeScratch(): void
  sandbox: SandboxFinder
  watchdog: Watchdog
}

export function createSite(options: WorkspaceOptions): Site {
  const { settings, run, env, secrets = [], sealed } = options
  const home = realPath(path.resolve(options.home))
  const folder = options.folder ?? home
  const scratch = path.join(realPath(path.resolve(env.TMPDIR || '/tmp')), `baton-${randomName()}`)
  const temp = path.join(scratch, 'tmp')
  const watchdog = new Watchdog(settings.limits.stopGraceMs)
  const makeScratchOnce = once(() => {
    watchdog.removeAtEnd(scratch)
    makeFolders(scratch, temp)
  })
  const isPublic = (name: string) => !name.startsWith('BATON_') && !secrets.includes(name)
  return {
    settings,
    env: Object.fromEntries(Object.entries(env).filter(([name]) => isPublic(name))),
    home,
    userHome: realPath(path.resolve(env.HOME || os.homedir())),
    trees: path.join(folder, 'trees', run),
    output: path.join(folder, 'output', run),
    saved: path.join(folder, 'output', run, 'saved'),
    createdAt: Date.now(),
    sealed,
    scratch,
    temp,
    watchdog,
    sandbox: sandboxFinder(env),
    makeScratch() {
      watchdog.refuseIfClosed()
      makeScratchOnce()
    },
  }
}

function makeFolders(scratch: string, temp: string): void {
  try {
    fs.mkdirSync(scratch, { mode: 0o700 })
    fs.mkdirSync(temp)
  } catch (error) {
    const remedy = 'Set TMPDIR to a folder that you can write.'
    throw new BatonError('unavailable', `Cannot make a temporary folder: ${messageOf(error)}. ${remedy}`)
  }
}
