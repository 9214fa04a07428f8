// The globs of `--protect`, and the files that they stand for.
import { existsSync } from 'node:fs'
import fs from 'node:fs/promises'
import path from 'node:path'
import picomatch from 'picomatch'
import { BatonError } from '../kernel/errors.ts'
import type { Place } from '../workspace/types.ts'

/** Tools write in these whenever the tests run, so they are protected only by a pattern that names them. */
const CACHES = ['.git', 'node_modules', '.venv', '__pycache__', '.pytest_cache', '.DS_Store']

export const literally = (file: string) => file.replace(/[\\*?[\]{}()!+@|]/g, '\\$&')
export const baseOf = (pattern: string) => picomatch.scan(pattern, { unescape: true }).base
export const isException = (pattern: string) => pattern.startsWith('!') && !pattern.startsWith('!(')

/** The patterns as globs relative to the working folder. Refuses one that protects nothing. */
export async function preparePatterns(place: Place, given: string[]): Promise<string[]> {
  const patterns = given.map((pattern) =>
    isException(pattern) ? `!${asGlob(place, pattern.slice(1))}` : asGlob(place, pattern),
  )
  const exceptions = patterns.filter(isException)
  for (const [index, pattern] of patterns.entries()) {
    if (isException(pattern) && exceptions.length < patterns.length) continue
    if (!(await matching(place, [pattern, ...exceptions]).next()).done) continue
    const remedy = `Patterns are relative to ${place.cwd}, and "**/" reaches into every folder.`
    throw new BatonError('not-found', `--protect ${JSON.stringify(given[index])} matches no file. ${remedy}`)
  }
  return patterns
}

function asGlob({ root, cwd }: Place, pattern: string): string {
  const absolute = path.resolve(cwd, pattern)
  if (path.relative(root, absolute).split(path.sep)[0] === '..')
    throw new BatonError('invalid', `--protect ${JSON.stringify(pattern)} is outside the workspace, ${root}.`)
  const relative = path.relative(cwd, absolute) || '**'
  // A name such as `app/[id]` is a glob only if there is no such file.
  return relative !== '**' && existsSync(absolute) ? literally(relative) : relative
}

/** The files that match, or lie in a folder that does. Links are listed, and followed only where a pattern names them. */
export async function* matching(place: Place, patterns: string[]): AsyncGenerator<string> {
  const matcher = (globs: string[]) =>
    picomatch(
      globs.flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true },
    )
  const isExcepted = matcher(patterns.filter(isException).map((pattern) => pattern.slice(1)))
  for (const pattern of patterns.filter((each) => !isException(each))) {
    const matches = matcher([pattern])
    const skipped = CACHES.filter((name) => !pattern.split(/[/{},]/).includes(name))
    async function* walk(name: string): AsyncGenerator<string> {
      // If a folder can no longer be read, the protected files in it count as deleted.
      for (const entry of await fs.readdir(path.join(place.cwd, name), { withFileTypes: true }).catch(() => [])) {
        const file = path.join(name, entry.name)
        if (skipped.includes(entry.name) || isExcepted(file)) continue
        if (entry.isDirectory()) yield* walk(file)
        else if (matches(file)) yield file
      }
    }
    const base = baseOf(pattern)
    const stats = await fs.stat(place.resolve(base || '.', 'read')).catch(() => undefined)
    if (stats?.isDirectory()) yield* walk(base)
    else if (stats && matches(base) && !isExcepted(base)) yield base
  }
}
