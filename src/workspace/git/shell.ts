import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import type { Socket } from 'node:net'
import { orNothing } from '../paths.ts'

/** A command is stopped when it has run this long, or has printed more than this. */
export interface Bounds {
  timeoutMs: number
  maxBytes: number
}

export interface Exit {
  /** Absent if the program was stopped. */
  status?: number
  stdout: Buffer
  stderr: string
}

/** A shell that runs one command at a time. If Baton dies, the shell finishes its command, finds no more, and ends. */
export class Shell {
  isUsable = true
  readonly #process: ChildProcessWithoutNullStreams
  /** Follows each command's output on both streams. It is random, so no file's content can imitate it. */
  readonly #mark = randomUUID()
  #onClose = () => {}

  static async start(env: NodeJS.ProcessEnv): Promise<Shell> {
    // In a group of its own, so that Ctrl-C does not stop git halfway through writing the user's files.
    const child = spawn('/bin/sh', { cwd: '/', env, detached: true })
    await once(child, 'spawn')
    return new Shell(child)
  }

  private constructor(child: ChildProcessWithoutNullStreams) {
    this.#process = child.on('close', () => this.#onClose())
    child.on('exit', () => {
      this.isUsable = false
    })
    // Writing fails only if the shell has ended, which its `close` tells.
    child.stdin.on('error', () => {})
  }

  async run(line: string, { timeoutMs, maxBytes }: Bounds): Promise<Exit> {
    this.#keepNodeAlive('ref')
    const timer = setTimeout(() => this.#stop(), timeoutMs)
    const closed = new Promise<void>((resolve) => {
      this.#onClose = resolve
    })
    // The braces make a line that Baton did not live to finish a syntax error.
    this.#process.stdin.write(`{ ${line}; printf '\\n%s' $?${this.#mark} >&2; printf ${this.#mark}; }\n`)
    const [stdout, stderr] = await Promise.all([
      this.#read('stdout', closed, maxBytes),
      this.#read('stderr', closed, Number.POSITIVE_INFINITY),
    ])
    clearTimeout(timer)
    if (!this.isUsable) return { stdout, stderr: `${stderr}` }
    this.#keepNodeAlive('unref')
    const end = stderr.lastIndexOf('\n')
    return { status: Number(stderr.toString('utf8', end)), stdout, stderr: stderr.toString('utf8', 0, end) }
  }

  end(): void {
    this.#process.stdin.end()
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

  #stop(): void {
    const { pid } = this.#process
    // A usable shell has not been reaped, so the pid is still its own.
    if (pid && this.isUsable) orNothing(() => process.kill(-pid))
    this.isUsable = false
  }
}
