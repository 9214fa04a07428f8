// A task's fences as Claude Code's settings. Its sandbox holds its commands, and its permission rules its file tools.
import path from 'node:path'
import { KEY_VARIABLES } from '../../models/keys.ts'
import { entryAt, realPath } from '../../workspace/paths.ts'
import { CREDENTIAL_VARIABLES } from '../../workspace/permissions/credentials.ts'
import { type Fences, sparing } from '../permissions.ts'
import { type Exchange, TOKEN_VARIABLE } from '../vendor.ts'
import { claudeHome, type Settings } from './own-settings.ts'

/** The variables that the program has and no command gets, in any mode. */
export const SECRETS = [...KEY_VARIABLES, TOKEN_VARIABLE]

export function confinement({ place, services }: Exchange, fences: Fences): Settings {
  const { writable, hidden, uncovered, temp } = fences
  const { env, settings } = services
  // Its sandbox makes the working folder writable by itself.
  const guarded = place.mode === 'read-only' ? [place.root] : sparing(writable, fences.guarded)
  // Its file tools may write the memory in its home without asking, and the user's later sessions would obey that.
  const unwritable = [...guarded, ...sparing(writable, [realPath(path.resolve(claudeHome(env)))])]
  const unreadable = sparing([...writable, ...uncovered], hidden)
  const tokens = settings.network ? [] : Object.keys(env).filter((name) => CREDENTIAL_VARIABLES.test(name))
  return {
    autoMemoryEnabled: false,
    permissions: {
      additionalDirectories: [place.root, temp],
      allow: [rule('Read', path.dirname(services.workspace.outputPath('any')))],
      deny: [...unreadable.map((file) => rule('Read', file)), ...unwritable.map((file) => rule('Edit', file))],
    },
    sandbox: {
      enabled: true,
      failIfUnavailable: true,
      allowUnsandboxedCommands: false,
      filesystem: { allowWrite: writable, denyWrite: guarded, denyRead: hidden, allowRead: uncovered },
      network: settings.network ? { allowedDomains: ['*'] } : { deniedDomains: ['*'] },
      credentials: { envVars: [...new Set([...SECRETS, ...tokens])].map((name) => ({ name, mode: 'deny' })) },
    },
  }
}

/** Its rules are gitignore patterns, in which `//` starts an absolute path. */
const rule = (tool: string, file: string) =>
  `${tool}(/${file.replace(/[\\*?[\]()]/g, '\\$&')}${entryAt(file)?.isDirectory() ? '/**' : ''})`
