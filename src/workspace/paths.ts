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

/** The result, or nothing if the file system says no. For what is allowed to be missing or out of reach. */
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

/** Where a path leads, also when its end does not exist yet or is a link to something that does not. */
export function realPath(file: string, linksLeft = 40): string {
  const entry = entryAt(file)
  const real = entry && orNothing(() => fs.realpathSync.native(file))
  if (real) return real
  const folder = realPath(path.dirname(file), linksLeft)
  // A loop of links is left as it is, and fails when it is opened.
  if (!entry?.isSymbolicLink() || linksLeft === 0) return path.join(folder, path.basename(file))
  return realPath(path.resolve(folder, fs.readlinkSync(file)), linksLeft - 1)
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

/** A program that Baton itself runs outside the sandbox. `npx` puts a folder on `PATH` that commands can write. */
export function findOwnProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return searchPath(env)
    .filter((folder) => path.isAbsolute(folder) && !folder.includes('node_modules'))
    .map((folder) => path.join(folder, name))
    .find(isProgram)
}

/** For a file that is created exclusively, so the name has to be unlikely and not secret. */
export const randomName = (): string => Math.random().toString(36).slice(2, 12)
