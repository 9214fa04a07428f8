import fs from 'node:fs'
import path from 'node:path'
import type { SandboxMode } from '../../kernel/scope.ts'
import { isWithin, namesIn, realPath, searchPath, textAt } from '../paths.ts'
import { CREDENTIAL_VARIABLES, MIXED_SETTINGS, withoutSecrets } from '../permissions/credentials.ts'
import type { Site } from '../site.ts'

/** Tools fail if they cannot write these, and can work without what is in them. */
const BUILD_CACHES = [
  '.npm',
  '.ccache',
  '.local/state',
  ...['caches', 'daemon', 'native', 'notifications', 'workers', '.tmp'].map((name) => `.gradle/${name}`),
  ...['go-build', 'ccache', 'sccache', 'pip', 'uv', 'yarn', 'pnpm', 'zig'].flatMap((name) => [
    `.cache/${name}`,
    `Library/Caches/${name}`,
  ]),
]

/** Without a network the user's own copy, read-only, is the only way to build. */
const DOWNLOAD_CACHES = [
  '.cargo/registry',
  '.cargo/git',
  'go/pkg',
  '.m2/repository',
  '.m2/wrapper',
  '.gradle/jdks',
  '.gradle/wrapper',
  '.bun/install',
  '.yarn/berry',
  '.nuget/packages',
  '.local/share/pnpm/store',
  'Library/pnpm/store',
  ...['deno', 'node-gyp', 'pypoetry', 'composer'].flatMap((name) => [`.cache/${name}`, `Library/Caches/${name}`]),
]

export const homePath = (site: Site, mode: SandboxMode): string => path.join(site.scratch, `home-${mode}`)

/**
 * Makes a home that commands can write. It links to all that is in the user's, so their settings and toolchains work,
 * except for the caches, which start empty, and the settings that hold tokens, which are copied without them.
 */
export function makeHome(site: Site, mode: SandboxMode): string {
  const home = homePath(site, mode)
  const caches = site.settings.network ? [...BUILD_CACHES, ...DOWNLOAD_CACHES] : BUILD_CACHES
  const mirror = (folder: string) => {
    fs.mkdirSync(path.join(home, folder))
    for (const entry of namesIn(path.join(site.userHome, folder)).map((name) => path.join(folder, name))) {
      if (caches.includes(entry)) continue
      const [real, own] = [path.join(site.userHome, entry), path.join(home, entry)]
      if (MIXED_SETTINGS.includes(entry)) fs.writeFileSync(own, withoutSecrets(textAt(real) ?? ''))
      else if ([...caches, ...MIXED_SETTINGS].some((deeper) => isWithin(entry, deeper))) mirror(entry)
      else fs.symlinkSync(real, own)
    }
  }
  site.makeScratch()
  mirror('.')
  return home
}

/** These would send a tool to a read-only cache or to a socket that is out of reach. */
const MISLEADING =
  /^(XDG_(CACHE_HOME|STATE_HOME|RUNTIME_DIR)|npm_config_cache|GOCACHE|(PIP|UV)_CACHE_DIR|SSH_AUTH_SOCK)$/i

/** A command's environment, given its home. */
export function movedTo({ userHome, settings }: Site, home: string, given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const env = Object.fromEntries(Object.entries(given).filter(([name]) => !MISLEADING.test(name)))
  // Without a network a token could only be shown to the model. Some tools fail on one that is not set at all.
  if (!settings.network) for (const name in env) if (CREDENTIAL_VARIABLES.test(name)) env[name] = ''
  // `npx` sets this to the file that is hidden.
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

/** Signing keys are hidden, and a collection in the background would be ended with the command that set it off. */
const GIT_CONFIG = { 'commit.gpgSign': 'false', 'tag.gpgSign': 'false', 'gc.auto': '0', 'maintenance.auto': 'false' }

/** The environment of any sandboxed program. */
export function insideEnvironment(site: Site, given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const env = { ...given }
  let count = Number(env.GIT_CONFIG_COUNT) || 0
  for (const [key, value] of Object.entries(GIT_CONFIG)) {
    env[`GIT_CONFIG_KEY_${count}`] = key
    env[`GIT_CONFIG_VALUE_${count++}`] = value
  }
  // NixOS and fnm reach their programs through links in /run.
  const folders = searchPath(given).map((folder) => (isWithin('/run', folder) ? realPath(folder) : folder))
  return { ...env, GIT_CONFIG_COUNT: String(count), PATH: folders.join(path.delimiter), TMPDIR: site.temp }
}
