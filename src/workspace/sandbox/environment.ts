import fs from 'node:fs'
import path from 'node:path'
import { isWithin, realPath, searchPath } from '../paths.ts'
import { CREDENTIAL_VARIABLES } from '../permissions/credentials.ts'
import type { Site } from '../site.ts'

/** These would send a tool to a read-only cache or to a socket that is out of reach. */
const MISLEADING =
  /^(XDG_(CACHE_HOME|STATE_HOME|RUNTIME_DIR)|npm_config_cache|GOCACHE|(PIP|UV)_CACHE_DIR|SSH_AUTH_SOCK)$/i

/**
 * Without a network, a credential could only be shown to the model. Its stand-in still serves a test that needs some
 * secret, or a service and its client that share one, and tells whoever meets it how to get the real value.
 */
const WITHHELD = 'withheld-by-baton-without--network'

/** A command's environment, given its home. */
export function commandEnvironment(
  { userHome, settings }: Site,
  home: string,
  given: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const env = Object.fromEntries(Object.entries(given).filter(([name]) => !MISLEADING.test(name)))
  if (!settings.network) for (const name in env) if (CREDENTIAL_VARIABLES.test(name)) env[name] &&= WITHHELD
  // `npx` points this at the user's own `.npmrc`, which is hidden. Without the variable npm reads the copy.
  if (env.npm_config_userconfig && realPath(env.npm_config_userconfig) === realPath(path.join(userHome, '.npmrc')))
    env.npm_config_userconfig = undefined
  const gradleCache = path.join(given.GRADLE_USER_HOME || path.join(userHome, '.gradle'), 'caches')
  return {
    ...env,
    HOME: home,
    // Java looks its home up in the user database. Maven splits this variable at every space.
    MAVEN_OPTS: /\s/.test(home) ? env.MAVEN_OPTS : `${env.MAVEN_OPTS ?? ''} -Duser.home=${home}`.trim(),
    GRADLE_USER_HOME: path.join(home, '.gradle'),
    GRADLE_RO_DEP_CACHE: env.GRADLE_RO_DEP_CACHE ?? (fs.existsSync(gradleCache) ? gradleCache : undefined),
  }
}

/** Signing keys are hidden, and git's background upkeep would be killed with the command that set it off. */
const GIT_CONFIG = { 'commit.gpgSign': 'false', 'tag.gpgSign': 'false', 'gc.auto': '0', 'maintenance.auto': 'false' }

/** The variables that give git those settings, and `more`, after any that the environment already gives it. */
export function gitVariables(given: NodeJS.ProcessEnv, more?: Record<string, string>): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = {}
  let count = Number(given.GIT_CONFIG_COUNT) || 0
  for (const [key, value] of Object.entries({ ...GIT_CONFIG, ...more })) {
    env[`GIT_CONFIG_KEY_${count}`] = key
    env[`GIT_CONFIG_VALUE_${count++}`] = value
  }
  return { ...env, GIT_CONFIG_COUNT: String(count) }
}

/** The environment of any sandboxed program. */
export function insideEnvironment(site: Site, given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  // NixOS and fnm reach their programs through links in /run.
  const folders = searchPath(given).map((folder) => (isWithin('/run', folder) ? realPath(folder) : folder))
  return { ...given, ...gitVariables(given), PATH: folders.join(path.delimiter), TMPDIR: site.temp }
}
