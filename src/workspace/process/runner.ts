import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import { BatonError } from '../../kernel/errors.ts'
import { Slots } from '../../kernel/slots.ts'
import { findOwnProgram, findProgram, orNothing } from '../paths.ts'
import type { Policy } from '../permissions/policy.ts'
import { lostMountRace } from '../sandbox/bubblewrap.ts'
import { createConfiner } from '../sandbox/confine.ts'
import { explainDenials } from '../sandbox/denials.ts'
import type { Site } from '../site.ts'
import type { Child, CommandOptions, CommandResult, SpawnOptions } from '../types.ts'
import { runCommand } from './command.ts'
import { createPipes } from './pipes.ts'
import { type Launch, start } from './start.ts'

const MOUNT_ATTEMPTS = 5

export interface Runner {
  exec(policy: Policy, command: string, options: CommandOptions): Promise<CommandResult>
  spawn(policy: Policy, argv: readonly string[], options: SpawnOptions): Promise<Child>
}

export function createRunner(site: Site): Runner {
  const shell = findOwnProgram('bash', site.env) ?? '/bin/sh'
  const confine = createConfiner(site)
  const openPipe = createPipes(site)
  const foreground = new Slots<object>(Math.max(4, os.availableParallelism()))

  function launchIn(cwd: string, argv: readonly string[], env?: NodeJS.ProcessEnv): Launch {
    if (argv.some((word) => word.includes('\0'))) throw new BatonError('invalid', 'A command cannot contain NUL.')
    if (!orNothing(() => fs.statSync(cwd).isDirectory())) {
      throw new BatonError('not-found', `The working folder ${cwd} does not exist.`)
    }
    return { argv, cwd, env: { ...site.env, ...env, PWD: cwd } }
  }

  async function exec(policy: Policy, command: string, options: CommandOptions, attempt = 1): Promise<CommandResult> {
    const launch = launchIn(policy.cwd, [shell, '-c', '--', command])
    if (options.unconfined && site.sealed)
      throw new BatonError('denied', 'No command leaves the sandbox on this worker, approved or not. Report the limit.')
    if (options.unconfined || policy.mode === 'full-access') return runCommand(site, launch, openPipe, options)

    const confined = await confine.command(policy, launch, options.offline)
    let linksPutBack: string[] = []
    const result = await runCommand(site, confined, openPipe, options).finally(() => (linksPutBack = confined.finish()))
    const stream = options.splitOutput ? 'stderr' : 'output'
    if (result.exitCode === 1 && attempt < MOUNT_ATTEMPTS && lostMountRace(result[stream]))
      return exec(policy, command, options, attempt + 1)
    const notes = explainDenials(site, policy, result[stream], linksPutBack)
    return notes.length ? { ...result, [stream]: [result[stream].trimEnd(), ...notes].join('\n') } : result
  }

  return {
    async exec(policy, command, options) {
      const turn = {}
      try {
        options.signal?.throwIfAborted()
        const queued = options.timeoutMs === undefined ? undefined : foreground.take(turn, false)
        if (queued) await unlessAborted(queued, options.signal)
        return await exec(policy, command, options)
      } finally {
        foreground.release(turn)
      }
    },

    async spawn(policy, [name = '', ...args], options) {
      const cwd = options.cwd ?? policy.cwd
      const program = findProgram(name, { ...site.env, ...options.env }, cwd)
      if (!program) throw new BatonError('not-found', `Cannot find the program ${JSON.stringify(name)}. Is it on PATH?`)
      const launch = launchIn(cwd, [program, ...args], options.env)
      const writable = policy.mode === 'full-access' ? undefined : options.confine?.writable
      const confined = writable && confine.filesOnly(policy, launch, writable)
      const starting = start(site, confined ?? launch, 'pipe')
      if (confined) starting.then(({ exited }) => exited).then(confined.finish, confined.finish)
      const { process: child, exited, stop } = await starting
      const { stdin, stdout, stderr } = child as ChildProcessWithoutNullStreams
      // A program that exits without reading its input is judged by how it exited.
      stdin.on('error', () => {})
      return { stdin, stdout, stderr, exited, stop }
    },
  }
}

function unlessAborted(waiting: Promise<void>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason)
    signal?.addEventListener('abort', abort, { once: true })
    waiting.then(resolve).then(() => signal?.removeEventListener('abort', abort))
  })
}
