// What it takes to run any vendor's program.
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import type * as z from 'zod'
import { BatonError } from '../kernel/errors.ts'
import { findOwnProgram } from '../workspace/paths.ts'
import { complaintsOf } from '../workspace/process/complaints.ts'
import type { Child, SpawnOptions } from '../workspace/types.ts'
import { linesOf, parseLine } from './parsing.ts'
import { type Ending, type Exchange, TOKEN_VARIABLE } from './vendor.ts'

const QUESTION_TIMEOUT_MS = 20_000

export interface Installable {
  title: string
  command: string
  /** Its name on npm. */
  npm: string
}

export const CLAUDE_CODE = { title: 'Claude Code', command: 'claude', npm: '@anthropic-ai/claude-code' }
export const CODEX = { title: 'Codex', command: 'codex', npm: '@openai/codex' }

/** The program runs outside Baton's sandbox, so it is never taken from a folder that commands can write. */
export function locate({ title, command, npm }: Installable, env: NodeJS.ProcessEnv): string {
  const file = findOwnProgram(command, env)
  if (file) return file
  throw new BatonError('unavailable', `${title} is not on PATH. Install it: npm install -g ${npm}`)
}

/** What a program prints for a short question, such as its version, however it exits. It runs outside any repository. */
export async function ask(file: string, args: string[], env: NodeJS.ProcessEnv): Promise<string> {
  const options = { env, cwd: '/', timeout: QUESTION_TIMEOUT_MS, killSignal: 'SIGKILL' } as const
  const { stdout = '', stderr = '' } = await promisify(execFile)(file, args, options).catch((error) => error)
  return `${stdout}\n${stderr}`
}

export interface Program extends Child {
  complaints(): string
  /** Why it is gone with no answer. */
  vanished(): Promise<Ending>
}

export interface Invocation extends Pick<SpawnOptions, 'env' | 'confine'> {
  args: string[]
}

/** Lends a vendor's running program to `use`, and resolves once it is gone. The exchange's signal stops it sooner. */
export async function withProgram(
  exchange: Exchange,
  file: string,
  { args, ...options }: Invocation,
  use: (program: Program) => Promise<Ending>,
): Promise<Ending> {
  const { place, services, bridge, signal } = exchange
  signal.throwIfAborted()
  // The bridge is on loopback, which a proxy cannot reach.
  const direct = [services.env.no_proxy ?? services.env.NO_PROXY, '127.0.0.1'].filter(Boolean).join(',')
  const toBridge = bridge && { [TOKEN_VARIABLE]: bridge.token, NO_PROXY: direct, no_proxy: direct }
  const env = { ...options.env, ...toBridge }
  const child = await place.spawn([file, ...args], { ...options, env })
  const complaints = complaintsOf(child, { ...services.env, ...env })
  if (signal.aborted) void child.stop()
  signal.addEventListener('abort', () => void child.stop())

  async function vanished(): Promise<Ending> {
    const how = `exited with code ${await child.exited}`
    const said = complaints() && ` It said: ${complaints().replace(/\.?$/, '.')}`
    return exchange.report.began
      ? { kind: 'crashed', message: `${how} before it had answered.${said}` }
      : { kind: 'trouble', cause: 'start', message: `It ${how} before it began.${said}` }
  }
  return use({ ...child, complaints, vanished }).finally(child.stop)
}

/** Gives `read` each event that a program prints, until it returns an ending. Resolves once the program is gone. */
export async function readEvents<Event>(
  { services }: Exchange,
  program: Program,
  format: z.ZodType<Event>,
  read: (event: Event) => Promise<Ending | undefined>,
): Promise<Ending | undefined> {
  let ending: Ending | undefined
  let leaving: NodeJS.Timeout | undefined
  try {
    for await (const line of linesOf(program.stdout)) {
      const event = ending ? undefined : parseLine(format, line)
      if (event) ending = await read(event)
      // After its ending the program has a moment to save its session and exit by itself.
      if (ending) leaving ??= setTimeout(program.stop, services.settings.limits.stopGraceMs)
    }
    leaving ??= setTimeout(program.stop, services.settings.limits.stopGraceMs)
    await program.exited
    return ending
  } finally {
    clearTimeout(leaving)
  }
}
