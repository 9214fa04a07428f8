import { spawn } from 'node:child_process'
import { BatonError } from '../../kernel/errors.ts'
import { findOwnProgram } from '../paths.ts'

/** A path as git stores it: its bytes, one to a character, since a file's name need not be UTF-8. */
export type RawPath = string

const rawPath = (text: string): RawPath => Buffer.from(text).toString('latin1')
export const pathText = (raw: RawPath): string => Buffer.from(raw, 'latin1').toString()
export const onDisk = (folder: string, raw: RawPath): Buffer => Buffer.from(`${rawPath(folder)}/${raw}`, 'latin1')

/** Each folder above a path, outermost first. */
export const foldersAbove = (raw: RawPath): RawPath[] =>
  [...raw.matchAll(/\//g)].map(({ index }) => raw.slice(0, index))

export interface CommandOptions {
  input?: Buffer
  /** Git is stopped once it has printed more than this, and what it printed is the result. */
  maxBytes?: number
}

interface Setting {
  program: string
  cwd: string
  env: NodeJS.ProcessEnv
  /** What goes before the subcommand. */
  flags: string[]
  timeoutMs: number
}

/** These say where git and the user's own config are. Every other `GIT_` variable speaks of some other command. */
const KEPT = /^GIT_(EXEC_PATH|CEILING_DIRECTORIES|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+))$/

/** The `git` program, with a folder and an environment. */
export class GitCommand {
  readonly #setting: Setting

  static find(given: NodeJS.ProcessEnv, cwd: string, timeoutMs: number): GitCommand {
    const program = findOwnProgram('git', given)
    if (!program) throw new BatonError('unavailable', 'This needs git 2.34 or later, and there is none on PATH.')
    const env = Object.fromEntries(
      Object.entries(given).filter(([name]) => !name.startsWith('GIT_') || KEPT.test(name)),
    )
    // No protocol is allowed, so a partial clone cannot start a transport to fetch what it lacks.
    return new GitCommand({ program, cwd, env: { ...env, LC_ALL: 'C', GIT_ALLOW_PROTOCOL: '' }, flags: [], timeoutMs })
  }

  private constructor(setting: Setting) {
    this.#setting = setting
  }

  with({ cwd, env, config = [] }: { cwd?: string; env?: NodeJS.ProcessEnv; config?: string[] }): GitCommand {
    const before = this.#setting
    const flags = [...before.flags, ...config.flatMap((each) => ['-c', each])]
    return new GitCommand({ ...before, cwd: cwd ?? before.cwd, env: { ...before.env, ...env }, flags })
  }

  /** Rejects as `unavailable`, with git's own words. */
  bytes(args: string[], { input, maxBytes = Number.POSITIVE_INFINITY }: CommandOptions = {}): Promise<Buffer> {
    const { program, cwd, env, flags, timeoutMs } = this.#setting
    return new Promise((resolve, reject) => {
      const fail = (why: string) => reject(new BatonError('unavailable', `git ${args[0]} failed in ${cwd}: ${why}`))
      // In a group of its own, so that Ctrl-C does not stop it halfway through writing the user's files.
      const child = spawn(program, [...flags, ...args], { cwd, env, detached: true })
      const timer = setTimeout(() => child.kill(), timeoutMs)
      const output: Buffer[] = []
      let size = 0
      let complaint = ''
      child.stdout.on('data', (chunk: Buffer) => {
        output.push(chunk)
        size += chunk.length
        if (size > maxBytes) child.kill()
      })
      child.stderr.setEncoding('utf8').on('data', (text: string) => {
        complaint = (complaint + text).slice(-1000)
      })
      // Git may exit without reading its input, and then its status tells why.
      child.stdin.on('error', () => {}).end(input)
      child.on('error', ({ message }) => fail(message))
      child.on('close', (code, signal) => {
        clearTimeout(timer)
        if (code === 0 || size > maxBytes) resolve(Buffer.concat(output))
        else fail(complaint.trim() || `it ended with ${signal ?? `status ${code}`}`)
      })
    })
  }

  async text(args: string[], input?: string): Promise<string> {
    const output = await this.bytes(args, { input: input === undefined ? undefined : Buffer.from(input) })
    return output.toString().replace(/\n$/, '')
  }

  /** For a question that git answers with no by failing. */
  ask(args: string[]): Promise<string | undefined> {
    return this.text(args).catch(() => undefined)
  }

  /** For a command with `-z`, which reads and prints records that end in NUL. */
  async records(args: string[], records: RawPath[] = []): Promise<RawPath[]> {
    const input = Buffer.from(records.map((record) => `${record}\0`).join(''), 'latin1')
    return (await this.bytes(args, { input })).toString('latin1').split('\0').slice(0, -1)
  }
}
