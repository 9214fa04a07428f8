import { spawnSync } from 'node:child_process'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { once } from '../../util/once.ts'
import { namesIn, textAt } from '../paths.ts'

/** Descendants inherit it, so it finds a daemon that has left both its session and its parent. */
export const MARK_VARIABLE = 'STARTED_BY_BATON'
const MARK = new RegExp(`(?<=${MARK_VARIABLE}=)\\w+`, 'g')

export interface Process {
  pid: number
  parent: number
  /** On macOS, the process group. */
  session: number
  /** With the pid, it tells this process from a later one that reuses the pid. */
  startedAt: number
  isZombie: boolean
  /** The values of `MARK_VARIABLE` in its environment. They are read once, however many trees ask. */
  marks(): string[]
}

function fromProc(pid: string): Process[] {
  const stat = textAt(`/proc/${pid}/stat`)
  if (!stat) return []
  // The name comes second, in brackets, and may contain anything.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return [
    {
      pid: Number(pid),
      parent: Number(fields[1]),
      session: Number(fields[3]),
      startedAt: Number(fields[19]),
      // A main thread that has exited shows as a zombie while the other threads work on.
      isZombie: fields[0] === 'Z' && fields[17] === '1',
      marks: once(() => textAt(`/proc/${pid}/environ`)?.match(MARK) ?? []),
    },
  ]
}

function fromPs(selection: string[]): Process[] {
  const args = [...selection, '-Eww', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command=']
  const { stdout } = spawnSync('/bin/ps', args, { env: {}, encoding: 'utf8', maxBuffer: Infinity })
  return [...(stdout ?? '').matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S+) +(.{24})(.*)/gm)].map((row) => ({
    pid: Number(row[1]),
    parent: Number(row[2]),
    session: Number(row[3]),
    startedAt: Date.parse(`${row[5]}`),
    isZombie: Boolean(row[4]?.startsWith('Z')),
    marks: once(() => row[6]?.match(MARK) ?? []),
  }))
}

const isLinux = process.platform === 'linux'

export const pids = (): string[] => namesIn('/proc').filter((name) => /^\d+$/.test(name))

export const findProcess = (pid: number): Process | undefined =>
  (isLinux ? fromProc(String(pid)) : fromPs(['-p', String(pid)]))[0]

let upcoming: Promise<Process[]> | undefined

/** Every process, as seen after this call. Calls in the same tick share one reading of the table. */
export function listProcesses(): Promise<Process[]> {
  upcoming ??= nextTurn().then(() => {
    upcoming = undefined
    return isLinux ? pids().flatMap(fromProc) : fromPs(['-ax'])
  })
  return upcoming
}
