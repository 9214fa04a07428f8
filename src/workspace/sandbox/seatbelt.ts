import { foldersToPin, outermostFirst } from '../permissions/rules.ts'
import type { Confinement } from './confine.ts'

const quote = (file: string) => `"${file.replace(/["\\]/g, '\\$&')}"`

/** The profile for macOS's `sandbox-exec`, where the last rule that matches wins. */
export function seatbeltProfile({ rules, temp, network }: Confinement): string {
  const files = outermostFirst(rules).flatMap(([file, access]) => [
    `(${access === 'hidden' ? 'deny' : 'allow'} file-read-data (subpath ${quote(file)}))`,
    `(${access === 'write' ? 'allow' : 'deny'} file-write* (subpath ${quote(file)}))`,
  ])
  const pinned = [...rules.keys(), ...foldersToPin(rules)]
  const internet = network
    ? ['(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))']
    : ['(allow network-outbound (remote ip "localhost:*"))']
  return [
    '(version 1)',
    '(allow default)',
    // Each of these would have a program outside the sandbox act for the command.
    '(deny appleevent-send lsopen job-creation)',
    '(deny signal)',
    '(allow signal (target same-sandbox))',
    '(deny file-write*)',
    '(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))',
    ...files,
    ...pinned.map((file) => `(deny file-write-unlink (literal ${quote(file)}))`),
    '(deny network-outbound)',
    `(allow network-outbound (subpath ${quote(temp)}))`,
    ...internet,
  ].join('\n')
}
