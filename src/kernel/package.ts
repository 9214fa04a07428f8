import { createRequire } from 'node:module'
import path from 'node:path'

const require = createRequire(import.meta.url)

/** A file that ships with Baton, by its path from the package's root. It is found from source and from any bundle. */
export const packageFile = (name: string): string =>
  path.join(path.dirname(require.resolve('baton-agents/package.json')), name)

export const version = (): string => require(packageFile('package.json')).version
