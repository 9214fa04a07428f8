import fs from 'node:fs'
import path from 'node:path'
import type { SandboxMode } from '../../kernel/scope.ts'
import { isWithin, namesIn, textAt } from '../paths.ts'
import { MIXED_SETTINGS, withoutSecrets } from '../permissions/credentials.ts'
import type { Site } from '../site.ts'

/** Caches that tools must be able to write, and can rebuild. They always start empty. */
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

/** Caches of downloads. With a network they start empty. Without one a build needs the user's own, read-only. */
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
