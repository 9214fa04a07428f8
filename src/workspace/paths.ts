import fs from 'node:fs'
import path from 'node:path'

/** Whether `file` is `folder` or lies below it. Both are absolute and normalised. */
export const isWithin = (folder: string, file: string): boolean =>
  file === folder || file.startsWith(folder === '/' ? folder : `${folder}/`)

/** The path itself, then each folder above it. */
export function* upFrom(file: string): Generator<string> {
  for (let at = file; at !== '/'; at = path.dirname(at)) yield at
  yield '/'
}

export const pathsIn = (folder: string, names: string[]): string[] => names.map((name) => path.join(folder, name))

/** The result, or nothing if the system refuses. For what is allowed to be missing or out of reach. */
export function orNothing<T>(attempt: () => T): T | undefined {
  try {
    return attempt()
  } catch (error) {
    if (error instanceof Error && 'errno' in error) return undefined
    throw error
  }
}

/** What is at this very path: a link is not followed. */
export const entryAt = (file: string): fs.Stats | undefined =>
  orNothing(() => fs.lstatSync(file, { throwIfNoEntry: false }))

export const textAt = (file: string): string | undefined => orNothing(() => fs.readFileSync(file, 'utf8'))

export const namesIn = (folder: string): string[] => orNothing(() => fs.readdirSync(folder)) ?? []

/** The most links that Linux follows in one path. */
const MAX_LINKS = 40

/** Where a path leads, also when its end does not exist yet or is a link to something that does not. */
export function realPath(file: string, linksLeft = MAX_LINKS): string {
  const entry = entryAt(file)
  const real = entry && orNothing(() => fs.realpathSync.native(file))
  if (real) return real
  const folder = realPath(path.dirname(file), linksLeft)
  // A loop of links is left as it is, and fails when it is opened.
  if (!entry?.isSymbolicLink() || linksLeft === 0) return path.join(folder, path.basename(file))
  return realPath(path.resolve(folder, fs.readlinkSync(file)), linksLeft - 1)
}

/** Where a path leads, after each link that is followed on the way. Replacing any of them would redirect the path. */
export function withLinksTo(file: string, linksLeft = MAX_LINKS): string[] {
  const real = realPath(file)
  const link = real !== file && [...upFrom(file)].findLast((each) => entryAt(each)?.isSymbolicLink())
  const target = link && linksLeft > 0 && orNothing(() => fs.readlinkSync(link))
  if (!target) return [real]
  const onward = path.resolve(path.dirname(link), target, path.relative(link, file))
  return [link, ...withLinksTo(onward, linksLeft - 1).slice(0, -1), real]
}

export const searchPath = (env: NodeJS.ProcessEnv): string[] => (env.PATH ?? '/usr/bin:/bin').split(path.delimiter)

function isProgram(file: string): boolean {
  const stats = orNothing(() => fs.statSync(file, { throwIfNoEntry: false }))
  return Boolean(stats?.isFile() && stats.mode & 0o111)
}

/** The program that a shell in `cwd` would run for this name. */
export function findProgram(name: string, env: NodeJS.ProcessEnv, cwd: string): string | undefined {
  const folders = name.includes('/') ? ['.'] : searchPath(env)
  return folders.map((folder) => path.resolve(cwd, folder, name)).find(isProgram)
}

/** A program that Baton runs outside the sandbox. Commands can write the `node_modules` that `npx` puts on `PATH`. */
export function findOwnProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return searchPath(env)
    .filter((folder) => path.isAbsolute(folder) && !folder.includes('node_modules'))
    .map((folder) => path.join(folder, name))
    .find(isProgram)
}

/** For a file that is created exclusively, so the name has to be unlikely and not secret. */
export const randomName = (): string => Math.random().toString(36).slice(2, 12)
