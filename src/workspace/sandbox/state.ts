import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { findOwnProgram, textAt } from '../paths.ts'

export interface Bubblewrap {
  kind: 'bubblewrap'
  bwrap: string
  nsenter: string
  /** Root can make namespaces directly, and inside a user namespace would lose its access to other users' files. */
  needsUserNamespace: boolean
}

export type Sandbox =
  Bubblewrap | { kind: 'seatbelt'; program: string } | { kind: 'none'; problem: string; remedy: string }

const none = (problem: string, fix: string): Sandbox => ({
  kind: 'none',
  problem,
  remedy: `${fix}, or run without one: \`--sandbox full-access\`.`,
})

/** Tries the sandbox, since containers and security modules often forbid one that is installed. */
export function findSandbox(env: NodeJS.ProcessEnv): Sandbox {
  if (process.platform === 'darwin') return findSeatbelt()
  if (process.platform !== 'linux') return none(`Baton has none for ${process.platform}`, 'Use Linux, WSL 2 or macOS')

  const bwrap = findOwnProgram('bwrap', env)
  if (!bwrap) return none('bubblewrap is not installed', 'Install it (`sudo apt install bubblewrap`)')
  const nsenter = findOwnProgram('nsenter', env)
  if (!nsenter) return none('nsenter is not installed', 'Install util-linux')

  const needsUserNamespace = !isAdministrator()
  const user = needsUserNamespace ? ['--unshare-user'] : []
  const trial = [...user, '--unshare-pid', '--as-pid-1', '--ro-bind', '/', '/', '--proc', '/proc', '/bin/sh', '-c', ':']
  const failure = failureOf(bwrap, trial)
  if (!failure) return { kind: 'bubblewrap', bwrap, nsenter, needsUserNamespace }
  const isAppArmor = textAt('/proc/sys/kernel/apparmor_restrict_unprivileged_userns')?.trim() === '1'
  const fix = isAppArmor
    ? `Give ${bwrap} an AppArmor profile that allows \`userns\` (see docs/permissions.md)`
    : 'Let this user or container create namespaces'
  return none(`bubblewrap does not work here (${failure})`, fix)
}

function findSeatbelt(): Sandbox {
  const program = '/usr/bin/sandbox-exec'
  const failure = failureOf(program, ['-p', '(version 1) (allow default)', '/usr/bin/true'])
  if (!failure) return { kind: 'seatbelt', program }
  return none(`sandbox-exec does not work here (${failure})`, 'Start Baton outside any other sandbox')
}

function failureOf(program: string, args: string[]): string | undefined {
  const { status, stderr, error } = spawnSync(program, args, { env: {}, encoding: 'utf8' })
  return status === 0 ? undefined : (error?.message ?? (stderr.trim() || `exit code ${status}`))
}

const CAP_SYS_ADMIN = 1n << 21n

function isAdministrator(): boolean {
  const capabilities = /^CapEff:\s*(\w+)/m.exec(fs.readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0'
  return (BigInt(`0x${capabilities}`) & CAP_SYS_ADMIN) !== 0n
}

/** For `baton doctor`. */
export function sandboxState(env: NodeJS.ProcessEnv): { available: boolean; summary: string; remedy?: string } {
  const sandbox = findSandbox(env)
  if (sandbox.kind === 'none') return { available: false, summary: sandbox.problem, remedy: sandbox.remedy }
  return { available: true, summary: sandbox.kind === 'seatbelt' ? 'sandbox-exec' : `bubblewrap (${sandbox.bwrap})` }
}
