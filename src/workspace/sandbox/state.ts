// Which sandbox this machine has. It is always tried, since containers and security modules often forbid one that is
// installed.

import { spawn, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { once } from '../../util/once.ts'
import { findOwnProgram, textAt } from '../paths.ts'

export interface Bubblewrap {
  kind: 'bubblewrap'
  program: string
  nsenter: string
  flock: string
  /** Root can make namespaces directly, and inside a user namespace would lose its access to other users' files. */
  needsUserNamespace: boolean
}

export type UsableSandbox = Bubblewrap | { kind: 'seatbelt'; program: string }
export type Sandbox = UsableSandbox | { kind: 'none'; problem: string; remedy: string }

/** Both give the same answer, and whichever is called first finds it. */
export interface SandboxFinder {
  now(): Sandbox
  /** Leaves this process free for other work during the trial. */
  inBackground(): Promise<Sandbox>
}

export function sandboxFinder(env: NodeJS.ProcessEnv): SandboxFinder {
  const installed = once(() => installedSandbox(env))
  let found: Sandbox | undefined
  const now = () => (found ??= tried(installed()))
  const inBackground = once(async () => {
    const sandbox = installed()
    if (!found && sandbox.kind !== 'none' && (await passesTrial(sandbox))) found ??= sandbox
    // After a failure the trial is made again, to learn the reason.
    return now()
  })
  return { now, inBackground }
}

/** For `baton doctor`. */
export function sandboxState(env: NodeJS.ProcessEnv): { available: boolean; summary: string; remedy?: string } {
  const sandbox = sandboxFinder(env).now()
  if (sandbox.kind === 'none') return { available: false, summary: sandbox.problem, remedy: sandbox.remedy }
  return { available: true, summary: sandbox.kind === 'seatbelt' ? 'sandbox-exec' : `bubblewrap (${sandbox.program})` }
}

const none = (problem: string, fix: string): Sandbox => ({
  kind: 'none',
  problem,
  remedy: `${fix}, or run without one: \`--sandbox full-access\`.`,
})

function installedSandbox(env: NodeJS.ProcessEnv): Sandbox {
  if (process.platform === 'darwin') return { kind: 'seatbelt', program: '/usr/bin/sandbox-exec' }
  if (process.platform !== 'linux') return none(`Baton has none for ${process.platform}`, 'Use Linux, WSL 2 or macOS')

  const [program, nsenter, flock] = ['bwrap', 'nsenter', 'flock'].map((name) => findOwnProgram(name, env))
  if (!program) return none('bubblewrap is not installed', 'Install it (`sudo apt install bubblewrap`)')
  if (!nsenter || !flock) return none(`${nsenter ? 'flock' : 'nsenter'} is not installed`, 'Install util-linux')
  return { kind: 'bubblewrap', program, nsenter, flock, needsUserNamespace: !isAdministrator() }
}

const CAP_SYS_ADMIN = 1n << 21n

function isAdministrator(): boolean {
  const capabilities = /^CapEff:\s*(\w+)/m.exec(fs.readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0'
  return (BigInt(`0x${capabilities}`) & CAP_SYS_ADMIN) !== 0n
}

function trialArguments(sandbox: UsableSandbox): string[] {
  if (sandbox.kind === 'seatbelt') return ['-p', '(version 1) (allow default)', '/usr/bin/true']
  const user = sandbox.needsUserNamespace ? ['--unshare-user'] : []
  return [...user, '--unshare-pid', '--as-pid-1', '--ro-bind', '/', '/', '--proc', '/proc', '/bin/sh', '-c', ':']
}

const passesTrial = (sandbox: UsableSandbox): Promise<boolean> =>
  new Promise((resolve) => {
    spawn(sandbox.program, trialArguments(sandbox), { env: {}, stdio: 'ignore' })
      .once('exit', (code) => resolve(code === 0))
      .once('error', () => resolve(false))
  })

/** The sandbox if it works, and otherwise the reason. */
function tried(sandbox: Sandbox): Sandbox {
  if (sandbox.kind === 'none') return sandbox
  const { status, stderr, error } = spawnSync(sandbox.program, trialArguments(sandbox), { env: {}, encoding: 'utf8' })
  if (status === 0) return sandbox
  const failure = error?.message ?? (stderr.trim() || `exit code ${status}`)
  if (sandbox.kind === 'seatbelt')
    return none(`sandbox-exec does not work here (${failure})`, 'Start Baton outside any other sandbox')
  const isAppArmor = textAt('/proc/sys/kernel/apparmor_restrict_unprivileged_userns')?.trim() === '1'
  const fix = isAppArmor
    ? `Give ${sandbox.program} an AppArmor profile that allows \`userns\` (see docs/permissions.md)`
    : 'Let this user or container create namespaces'
  return none(`bubblewrap does not work here (${failure})`, fix)
}
