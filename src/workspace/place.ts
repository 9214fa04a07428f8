import path from 'node:path'
import { BatonError } from '../kernel/errors.ts'
import { entryAt, realPath } from './paths.ts'
import type { Policy } from './permissions/policy.ts'
import { isUnreadable, isWritable, mountable, pathsWith, type Rules, ruleFor } from './permissions/rules.ts'
import type { Runner } from './process/runner.ts'
import type { Site } from './site.ts'
import type { Place } from './types.ts'

export function createPlace(site: Site, policy: Policy, runner: () => Promise<Runner>): Place {
  const { root, cwd, mode } = policy
  const isOpen = mode === 'full-access'
  return {
    root,
    cwd,
    mode,
    resolve(given, access) {
      if (given.includes('\0')) throw new BatonError('invalid', 'A path cannot contain a NUL character.')
      const expanded = given.replace(/^~(?=\/|$)/, () => site.userHome)
      const file = realPath(path.resolve(cwd, expanded))
      return isOpen ? file : permit(site, policy, asCommandsSee(site, policy, file, access), access)
    },
    withDraft: (file, work) => site.watchdog.withDraft(file, work),
    unreadable: () => (isOpen ? [] : pathsWith(policy.forReading(), 'hidden', 'replaced')),
    paths() {
      const all: Rules = isOpen ? new Map() : policy.forProcess({ writable: [], readable: [site.saved] })
      // On Linux the other sandboxes are made of mounts too.
      const rules = process.platform === 'linux' ? mountable(all) : all
      site.makeScratch()
      return {
        writable: pathsWith(rules, 'write'),
        readOnly: pathsWith(rules, 'read'),
        hidden: pathsWith(rules, 'hidden'),
        temp: site.temp,
      }
    },
    needsApproval: async () => !isOpen && (await site.sandbox.inBackground()).kind === 'none',
    exec: async (command, options = {}) => (await runner()).exec(policy, command, options),
    spawn: async (argv, options = {}) => (await runner()).spawn(policy, argv, options),
  }
}

/** Under bubblewrap a command's `/tmp` is the run's private folder, so the file tools take `/tmp` to mean that too. */
function asCommandsSee(site: Site, policy: Policy, file: string, access: 'read' | 'write'): string {
  const rule = ruleFor(policy.forReading(), file)
  if (rule.path !== '/tmp' || rule.access !== 'replaced' || site.sandbox.now().kind !== 'bubblewrap') return file
  const own = realPath(path.join(site.temp, path.relative('/tmp', file)))
  // Whoever reads a file that only the host has should hear that it is hidden, and not that it is missing.
  return access === 'read' && !entryAt(own) && entryAt(file) ? file : own
}

function permit(site: Site, policy: Policy, file: string, access: 'read' | 'write'): string {
  const deny = (why: string, mode = 'full-access') =>
    new BatonError('denied', `Cannot ${access} ${file}: ${why}. \`--sandbox ${mode}\` would allow it.`)

  const rule = ruleFor(policy.forReading(), file)
  if (access === 'read' && path.dirname(file) === site.saved) return file
  if (isUnreadable(rule.access)) throw deny('the sandbox hides it')
  if (access === 'read') return file

  if (policy.mode === 'read-only') {
    if (site.settings.sandbox === 'read-only') throw deny('this run is read-only', 'workspace-write')
    throw new BatonError('denied', `Cannot write ${file}: this task is read-only. Report the change that is needed.`)
  }
  if (rule.access === 'read') throw deny(`only ${policy.root} and ${site.temp} are writable`)
  if (rule.path === site.temp) {
    site.makeScratch()
    return file
  }
  // This covers nested repositories too. The match ignores letter case because some file systems do.
  const isInGit = /(^|\/)\.git(\/|$)/i.test(path.relative(rule.path, file))
  if (isInGit || !isWritable(policy.forWriting(), file)) {
    throw deny('it decides what runs outside the sandbox, so it is read-only')
  }
  return file
}
