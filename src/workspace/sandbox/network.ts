import { spawn } from 'node:child_process'
import fs from 'node:fs'
import { BatonError } from '../../kernel/errors.ts'
import type { Watchdog } from '../process/watchdog.ts'
import type { Bubblewrap } from './state.ts'

/**
 * Makes a network that has only loopback, and gives the words that start a program inside it. Baton holds the
 * namespace by a file descriptor, so it needs no process to keep it and cannot outlive Baton.
 */
export async function privateNetwork(sandbox: Bubblewrap, watchdog: Watchdog): Promise<string[]> {
  const user = sandbox.needsUserNamespace
  const args = [...(user ? ['--unshare-user'] : []), '--unshare-net', '--ro-bind', '/', '/']
  const maker = spawn(sandbox.program, [...args, '/bin/sh', '-c', 'echo $$; read _'], {
    cwd: '/',
    env: {},
    detached: true,
  })
  let complaint = ''
  maker.stderr.on('data', (chunk) => (complaint += chunk))
  try {
    const pid = await new Promise<number | undefined>((resolve, reject) => {
      maker.stdout.once('data', (line) => resolve(Number(line)))
      maker.once('close', () => resolve(undefined)).once('error', reject)
    })
    if (!pid) {
      const remedy = 'Run with `--network`, which needs none.'
      throw new BatonError('unavailable', `Cannot make a private network: ${complaint.trim()}. ${remedy}`)
    }
    const hold = (kind: string) => {
      const fd = fs.openSync(`/proc/${pid}/ns/${kind}`, 'r')
      watchdog.closeAtEnd(fd)
      return `--${kind}=/proc/${process.pid}/fd/${fd}`
    }
    return [sandbox.nsenter, ...(user ? [hold('user'), '--preserve-credentials'] : []), hold('net')]
  } finally {
    maker.stdin.destroy()
  }
}
