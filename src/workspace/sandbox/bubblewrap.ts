import path from 'node:path'
import { entryAt, realPath, textAt } from '../paths.ts'
import {
  type Access,
  foldersToPin,
  mountable,
  outermostFirst,
  pathsWith,
  type Rules,
  ruleFor,
} from '../permissions/rules.ts'
import type { Confinement } from './confine.ts'
import type { Bubblewrap } from './state.ts'

/**
 * Process 1 of each sandbox. When it exits the kernel kills whatever is left, so first it gives what the command left
 * running a SIGTERM (unless Baton has just sent one) and `$0` twentieths of a second to act on it.
 */
const INIT = `[ $$ = 1 ] || exit 125
trap 'stopped=1' TERM
stopped= waited=0
exec 3>&2 2>/dev/null
(exec "$@" 2>&3 3>&-)
code=$?
[ "$stopped" ] || kill -s TERM -- -1
while kill -s 0 -- -1 && [ $((waited += 1)) -le $0 ]; do sleep 0.05; done
exit $code`

/** Root keeps its rights over files, which the mounts bound, and loses the right to change the mounts. */
const ROOT_CAPABILITIES = ['CAP_CHOWN', 'CAP_DAC_OVERRIDE', 'CAP_FOWNER'].flatMap((name) => ['--cap-add', name])

/** Whether all that a start printed is that git replaced a file while it was being mounted. The command has not run. */
export const lostMountRace = (printed: string): boolean =>
  /^bwrap: Can't bind mount .*\/(index|HEAD|config): .*\n$/.test(printed)

/** The words to put before a program's own. It must be started in a new session, away from the user's terminal. */
export function bubblewrapPrefix(sandbox: Bubblewrap, confinement: Confinement): string[] {
  return [
    sandbox.program,
    ...(sandbox.needsUserNamespace ? ['--unshare-user'] : []),
    ...['--unshare-pid', '--unshare-ipc', '--as-pid-1', '--die-with-parent'],
    ...(process.getuid?.() === 0 ? ['--cap-drop', 'ALL', ...ROOT_CAPABILITIES] : []),
    ...mounts(confinement),
    ...['--chdir', confinement.cwd],
    ...['/bin/sh', '-c', INIT, String(Math.ceil(confinement.graceMs / 50))],
  ]
}

function mounts({ rules: given, temp, network }: Confinement): string[] {
  const rules = new Map<string, Access>([['/', 'read'], ['/dev', 'replaced'], ...mountable(given)])
  for (const socket of hostSockets(rules, network)) rules.set(socket, 'hidden')
  // The resolver's settings are often a link into /run, which is emptied.
  if (network) rules.set(realPath('/etc/resolv.conf'), 'read')
  // The folders above a read-only link are pinned too, so that the link can be put back.
  const links = pathsWith(given, 'read').filter((file) => entryAt(file)?.isSymbolicLink())
  for (const folder of foldersToPin(rules, links)) rules.set(folder, 'write')
  // Each mount costs time. A writable one is needed even in a writable folder, to keep it from being renamed.
  const isNeeded = ([file, access]: [string, Access]) =>
    file === '/' || access === 'write' || ruleFor(rules, path.dirname(file)).access !== access

  const emptied: string[] = []
  const mount = (file: string, access: Access): string[] => {
    if (access === 'write') return ['--bind', file, file]
    if (access === 'read') return ['--ro-bind-try', file, file]
    if (access === 'replaced' && file === '/tmp') return ['--bind', temp, file]
    if (file === '/dev') return ['--dev', file]
    if (file === '/proc') return ['--proc', file]
    if (!entryAt(file)?.isDirectory()) return ['--ro-bind', '/dev/null', file]
    emptied.push(file)
    return ['--tmpfs', file]
  }
  return [
    ...outermostFirst(rules)
      .filter(isNeeded)
      .flatMap(([file, access]) => mount(file, access)),
    // Last, because deeper rules need their mount points made. Without this, a write there would succeed and be lost.
    ...emptied.flatMap((folder) => ['--remount-ro', folder]),
  ]
}

/** A read-only mount does not stop a connection to a socket, so each one that the host listens on is covered. */
function hostSockets(rules: Rules, network: boolean): string[] {
  // With `--network` the list includes the run's own sockets. Those are where it can write, so such places are skipped.
  const exposed: Access[] = network ? ['read'] : ['read', 'write']
  const isExposed = (file: string) => exposed.includes(ruleFor(rules, file).access)
  const listed = new Set(textAt('/proc/net/unix')?.match(/(?<= )\/.*/g))
  return [...listed]
    .filter((file) => isExposed(path.normalize(file)))
    .map((file) => realPath(file))
    .filter((file) => isExposed(file) && entryAt(file)?.isSocket())
}
