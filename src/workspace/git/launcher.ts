// Starts git from small shells that stay alive. Node starts a program by forking itself, which blocks it for a time that
// grows with its memory: at 100 MB, for twice as long as a short git command takes.

import fs from 'node:fs/promises'
import { shellWord } from '../../util/shell.ts'
import { type Bounds, type Exit, Shell } from './shell.ts'

const QUIET_MS = 200
/** As many as a snapshot uses at once. */
const KEPT_SHELLS = 2
/** Up to this length an input is written into the command, which is quicker than making a file for it. */
const INLINE_BYTES = 4096

export interface Launch extends Bounds {
  argv: string[]
  /** Added to the launcher's environment. */
  env: Record<string, string>
  input: Buffer
  /** Gives a new name for a file, in which a long input is handed over. */
  scratchPath(): string
}

export type Launcher = (launch: Launch) => Promise<Exit>

/** Idle shells end once no command has been given for a moment, except a few that wait until `closed` is aborted. */
export function launcherFor(env: NodeJS.ProcessEnv, closed = AbortSignal.abort()): Launcher {
  let idle: Shell[] = []
  const trim = () => {
    for (const shell of idle.splice(closed.aborted ? 0 : KEPT_SHELLS)) shell.end()
  }
  const quiet = setTimeout(trim, QUIET_MS).unref()
  closed.addEventListener('abort', trim)

  async function run(line: string, launch: Launch): Promise<Exit> {
    idle = idle.filter(({ isUsable }) => isUsable)
    const shell = idle.pop() ?? (await Shell.start(env))
    const exit = await shell.run(line, launch)
    idle.push(shell)
    quiet.refresh()
    return exit
  }

  return async (launch) => {
    const { argv, input } = launch
    const variables = Object.entries(launch.env).map(([name, value]) => `${name}=${shellWord(value)}`)
    const command = [...variables, ...argv.map(shellWord)].join(' ')
    if (!input.length) return run(`${command} </dev/null`, launch)
    if (input.length <= INLINE_BYTES) return run(`printf '${escaped(input)}' | ${command}`, launch)
    const file = launch.scratchPath()
    try {
      await fs.writeFile(file, input)
      return await run(`${command} <${shellWord(file)}`, launch)
    } finally {
      await fs.rm(file, { force: true })
    }
  }
}

/** As a format from which `printf` prints exactly these bytes. */
const escaped = (bytes: Buffer): string =>
  bytes.toString('latin1').replace(/\W/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)
