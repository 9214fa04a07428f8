import { BatonError, messageOf } from '../../kernel/errors.ts'
import { findOwnProgram } from '../paths.ts'
import { type Launch, type Launcher, launcherFor } from './launcher.ts'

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

interface Setting extends Pick<Launch, 'env' | 'timeoutMs' | 'scratchPath'> {
  launcher: Launcher
  program: string
  cwd: string
  /** What goes before the subcommand. */
  flags: string[]
}

/** These say where git and the user's own config are. Any other `GIT_` variable was meant for another command. */
const KEPT = /^GIT_(EXEC_PATH|CEILING_DIRECTORIES|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+))$/
/** Where `sh` is bash, these would change how the launcher's shell behaves. */
const FOR_BASH = /^(SHELLOPTS$|BASH_FUNC_|TMOUT$)/

const COMPLAINT_CHARS = 1000
/** A newer git warns of the setting that Baton passes for older ones, which is never why a command failed. */
const DEPRECATION = /^warning: core.fsyncObjectFiles is deprecated.*\n/gm

/** The `git` program, with a folder and an environment. */
export class GitCommand {
  readonly #setting: Setting

  static find(
    { env: given, closed }: { env: NodeJS.ProcessEnv; closed?: AbortSignal },
    setting: Pick<Setting, 'cwd' | 'timeoutMs' | 'scratchPath'>,
  ): GitCommand {
    const program = findOwnProgram('git', given)
    if (!program) throw new BatonError('unavailable', 'This needs git 2.34 or later, and there is none on PATH.')
    const isKept = (name: string) => (name.startsWith('GIT_') ? KEPT.test(name) : !FOR_BASH.test(name))
    const env = Object.fromEntries(Object.entries(given).filter(([name]) => isKept(name)))
    // No protocol is allowed, so a partial clone cannot start a transport to fetch what it lacks.
    const launcher = launcherFor({ ...env, LC_ALL: 'C', GIT_ALLOW_PROTOCOL: '' }, closed)
    return new GitCommand({ ...setting, launcher, program, env: {}, flags: [] })
  }

  private constructor(setting: Setting) {
    this.#setting = setting
  }

  with({ cwd, env, config = [] }: { cwd?: string; env?: Setting['env']; config?: string[] }): GitCommand {
    const before = this.#setting
    const flags = [...before.flags, ...config.flatMap((each) => ['-c', each])]
    return new GitCommand({ ...before, cwd: cwd ?? before.cwd, env: { ...before.env, ...env }, flags })
  }

  /** Rejects as `unavailable`, with git's own words. */
  async bytes(args: string[], options: CommandOptions = {}): Promise<Buffer> {
    const { input = Buffer.alloc(0), maxBytes = Number.POSITIVE_INFINITY } = options
    const { launcher, program, cwd, flags, ...rest } = this.#setting
    const fail = (why: string): never => {
      throw new BatonError('unavailable', `git ${args[0]} failed in ${cwd}: ${why}`)
    }
    const argv = [program, '-C', cwd, ...flags, ...args]
    const exit = await launcher({ ...rest, argv, input, maxBytes }).catch((error) => fail(messageOf(error)))
    if (exit.status === 0 || exit.stdout.length > maxBytes) return exit.stdout
    const ending = exit.status === undefined ? 'it was stopped' : `it ended with status ${exit.status}`
    return fail(exit.stderr.replace(DEPRECATION, '').slice(-COMPLAINT_CHARS).trim() || ending)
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
