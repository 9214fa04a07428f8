// What it takes to run any vendor's program.
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import type * as z from 'zod'
import { BatonError } from '../kernel/errors.ts'
import { faultOf } from '../models/faults.ts'
import { findOwnProgram } from '../workspace/paths.ts'
import { complaintsOf, withoutKeys } from '../workspace/process/complaints.ts'
import type { Child, SpawnOptions } from '../workspace/types.ts'
import { linesOf, parseLine } from './lines.ts'
import { type Ending, type Job, TOKEN_VARIABLE } from './vendor.ts'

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

/** What a program prints for a short question, such as its version, however it exits. It runs in no repository. */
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

/** Starts a vendor's program, which is stopped when the job's signal aborts. */
export async function launch(job: Job, argv: string[], options: SpawnOptions): Promise<Program> {
  const { place, services, bridge, signal } = job
  signal.throwIfAborted()
  // The bridge is on loopback, which a proxy cannot reach.
  const direct = [services.env.no_proxy ?? services.env.NO_PROXY, '127.0.0.1'].filter(Boolean).join(',')
  const toBridge = bridge && { [TOKEN_VARIABLE]: bridge.token, NO_PROXY: direct, no_proxy: direct }
  const env = { ...options.env, ...toBridge }
  const child = await place.spawn(argv, { ...options, env })
  const complaints = complaintsOf(child, { ...services.env, ...env })
  if (signal.aborted) void child.stop()
  signal.addEventListener('abort', () => void child.stop())

  async function vanished(): Promise<Ending> {
    const how = `exited with code ${await child.exited}`
    const said = complaints() && ` It said: ${complaints().replace(/\.?$/, '.')}`
    return job.report.began
      ? { kind: 'crashed', message: `${how} before it had answered.${said}` }
      : { kind: 'trouble', cause: 'start', message: `It ${how} before it began.${said}` }
  }
  return { ...child, complaints, vanished }
}

/**
 * Gives a program its prompt, and each event that it prints to `read`, until that gives the ending or the program
 * is gone. Any other line is passed over.
 */
export async function readEvents<Event>(
  { prompt, services }: Job,
  program: Program,
  format: z.ZodType<Event>,
  read: (event: Event) => Promise<Ending | undefined>,
): Promise<Ending | undefined> {
  program.stdin.end(prompt)
  let ending: Ending | undefined
  let leaving: NodeJS.Timeout | undefined
  try {
    for await (const line of linesOf(program.stdout)) {
      const event = ending ? undefined : parseLine(format, line)
      if (event) ending = await read(event)
      // It is given time to save its session.
      if (ending) leaving ??= setTimeout(program.stop, services.settings.limits.stopGraceMs)
    }
    leaving ??= setTimeout(program.stop, services.settings.limits.stopGraceMs)
    await program.exited
    return ending
  } finally {
    clearTimeout(leaving)
    await program.stop()
  }
}

const LOGIN = /log(ged)?.?in|sign.?in|authenticat|unauthori[sz]ed|api.?key|environment variable/i

/** Sorts an error that a vendor passes on from its model. One with no status is taken for an outage. */
export function judge({ services }: Job, said: string, statusCode?: number): Ending {
  const { kind, message } = faultOf({ message: withoutKeys(said, services.env), statusCode })
  const plain = message.replace(/^HTTP \d+: /, '')
  if (kind !== 'setup' && kind !== 'passing')
    return { kind: 'failed', code: kind === 'effort' ? 'model-error' : kind, message: plain }
  const isLogin = statusCode === 401 || statusCode === 403 || (!statusCode && LOGIN.test(said))
  const isModel = kind === 'setup' && (statusCode === 404 || /\bmodel/i.test(said))
  return { kind: 'trouble', cause: isLogin ? 'login' : isModel ? 'model' : 'service', message: plain }
}
