// Starts git from small shells that stay alive. Node starts a program by forking itself, which blocks it for a time that
// grows with its memory: at 100 MB, for twice as long as a short git command takes.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs/promises'
import type { Socket } from 'node:net'
import { orNothing } from '../paths.ts'

const IDLE_MS = 10 * 60_000
/** Up to this length an input is written into the command, which is quicker than making a file for it. */
const INLINE_BYTES = 4096

export interface Launch {
  argv: string[]
  /** Added to the launcher's environment. */
  env: Record<string, string>
  input: Buffer
  /** Gives a new name for a file, in which a long input is handed over. */
  scratchPath(): string
  /** The program is stopped when it has run this long, or has printed more than `maxBytes`. */
  timeoutMs: number
  maxBytes: number
}

export interface Exit {
  /** Absent if the program was stopped. */
  status?: number
  stdout: Buffer
  stderr: string
}

export type Launcher = (launch: Launch) => Promise<Exit>

/** The shells that have nothing to do, with their environments as JSON. All runs of a process share them. */
const idle = new Map<Shell, string>()

export function launcherFor(env: NodeJS.ProcessEnv): Launcher {
  const key = JSON.stringify(env)

  async function run(line: string, launch: Launch): Promise<Exit> {
    const shell = [...idle.keys()].findLast((each) => idle.get(each) === key) ?? (await Shell.start(env))
    idle.delete(shell)
    const exit = await shell.run(line, launch)
    if (shell.isUsable) idle.set(shell, key)
    return exit
  }

  return async (launch) => {
    const { argv, input } = launch
    const variables = Object.entries(launch.env).map(([name, value]) => `${name}=${quoted(value)}`)
    const command = [...variables, ...argv.map(quoted)].join(' ')
    if (!input.length) return run(`${command} </dev/null`, launch)
    if (input.length <= INLINE_BYTES) return run(`printf '${escaped(input)}' | ${command}`, launch)
    const file = launch.scratchPath()
    try {
      await fs.writeFile(file, input)
      return await run(`${command} <${quoted(file)}`, launch)
    } finally {
      await fs.rm(file, { force: true })
    }
  }
}

/** As a format from which `printf` prints exactly these bytes. */
const escaped = (bytes: Buffer): string =>
  bytes.toString('latin1').replace(/\W/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)

function quoted(word: string): string {
  if (word.includes('\0')) throw new Error(`${JSON.stringify(word)} has a NUL character in it.`)
  return `'${word.replaceAll("'", "'\\''")}'`
}

/** Runs one command at a time. It ends when its input does, so at the latest when Baton and its last command have. */
class Shell {
  isUsable = true
  readonly #process: ChildProcessWithoutNullStreams
  /** Follows each command's output on both streams. It is random, so no file's content can imitate it. */
  readonly #mark = randomUUID()
  #onClose = () => {}
  #timer?: NodeJS.Timeout

  static async start(env: NodeJS.ProcessEnv): Promise<Shell> {
    // In a group of its own, so that Ctrl-C does not stop git halfway through writing the user's files.
    const child = spawn('/bin/sh', { cwd: '/', env, detached: true })
    await once(child, 'spawn')
    return new Shell(child)
  }

  private constructor(child: ChildProcessWithoutNullStreams) {
    this.#process = child.on('exit', () => this.#retire()).on('close', () => this.#onClose())
    // Writing fails only if the shell has ended, which its `close` tells.
    child.stdin.on('error', () => {})
  }

  async run(line: string, { timeoutMs, maxBytes }: Launch): Promise<Exit> {
    this.#keepNodeAlive('ref')
    this.#stopAfter(timeoutMs)
    const closed = new Promise<void>((resolve) => {
      this.#onClose = resolve
    })
    // The braces make a line that Baton did not live to finish a syntax error.
    this.#process.stdin.write(`{ ${line}; printf '\\n%s' $?${this.#mark} >&2; printf ${this.#mark}; }\n`)
    const [stdout, stderr] = await Promise.all([
      this.#read('stdout', closed, maxBytes),
      this.#read('stderr', closed, Number.POSITIVE_INFINITY),
    ])
    clearTimeout(this.#timer)
    if (!this.isUsable) return { stdout, stderr: `${stderr}` }
    this.#keepNodeAlive('unref')
    this.#stopAfter(IDLE_MS)
    const end = stderr.lastIndexOf('\n')
    return { status: Number(stderr.toString('utf8', end)), stdout, stderr: stderr.toString('utf8', 0, end) }
  }

  /** What a stream gives up to the mark, or until the shell has closed. */
  async #read(name: 'stdout' | 'stderr', closed: Promise<void>, maxBytes: number): Promise<Buffer> {
    const [stream, mark] = [this.#process[name], this.#mark]
    const chunks: Buffer[] = []
    let size = 0
    let tail = ''
    const marked = new Promise<void>((resolve) =>
      stream.on('data', (chunk: Buffer) => {
        chunks.push(chunk)
        size += chunk.length
        tail = (tail + chunk.subarray(-mark.length).toString('latin1')).slice(-mark.length)
        if (tail === mark) resolve()
        else if (size > maxBytes + mark.length) this.#stop()
      }),
    )
    await Promise.race([marked, closed])
    stream.removeAllListeners('data')
    return Buffer.concat(chunks, tail === mark ? size - mark.length : size)
  }

  #keepNodeAlive(how: 'ref' | 'unref'): void {
    this.#process[how]()
    for (const pipe of this.#process.stdio) (pipe as Socket)[how]()
  }

  #stopAfter(ms: number): void {
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.#stop(), ms).unref()
  }

  #stop(): void {
    const { pid } = this.#process
    // A usable shell has not been reaped, so the pid is still its own.
    if (pid && this.isUsable) orNothing(() => process.kill(-pid))
    this.#retire()
  }

  #retire(): void {
    this.isUsable = false
    idle.delete(this)
  }
}
