// Protected files. They are read from the disk and compared by content, so what git ignores or is told plays no part.
import { createHash } from 'node:crypto'
import { constants, createReadStream, existsSync } from 'node:fs'
import fs from 'node:fs/promises'
import path from 'node:path'
import { pipeline } from 'node:stream/promises'
import picomatch from 'picomatch'
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Place } from '../workspace/types.ts'
import { listed } from './prompts/common.ts'
import { baselineOf } from './record.ts'
import type { GoalTask } from './spec.ts'

/** Tools write these whenever the tests run. A wildcard passes over them; a pattern that names one does not. */
const CACHES = ['.git', 'node_modules', '__pycache__', '.pytest_cache', '.DS_Store']

const isException = (pattern: string) => pattern.startsWith('!') && !pattern.startsWith('!(')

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
  return relative !== '**' && existsSync(absolute) ? relative.replace(/[\\*?[\]{}()!+@|]/g, '\\$&') : relative
}

/** The files that match, or lie in a folder that does. Links are listed, and followed only where a pattern names them. */
async function* matching(place: Place, patterns: string[]): AsyncGenerator<string> {
  const matcher = (globs: string[]) =>
    picomatch(
      globs.flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true },
    )
  const isExcepted = matcher(patterns.filter(isException).map((pattern) => pattern.slice(1)))
  for (const pattern of patterns.filter((each) => !isException(each))) {
    const matches = matcher([pattern])
    const skipped = CACHES.filter((name) => !pattern.includes(name))
    async function* walk(name: string): AsyncGenerator<string> {
      // If a folder can no longer be read, the protected files in it count as deleted.
      for (const entry of await fs.readdir(path.join(place.cwd, name), { withFileTypes: true }).catch(() => [])) {
        const file = path.join(name, entry.name)
        if (skipped.includes(entry.name) || isExcepted(file)) continue
        if (entry.isDirectory()) yield* walk(file)
        else if (matches(file)) yield file
      }
    }
    const { base } = picomatch.scan(pattern, { unescape: true })
    const stats = await fs.stat(place.resolve(base || '.', 'read')).catch(() => undefined)
    if (stats?.isDirectory()) yield* walk(base)
    else if (stats && matches(base) && !isExcepted(base)) yield base
  }
}

export async function hashProtected(place: Place, patterns: string[]): Promise<Map<string, string>> {
  const hashes = new Map<string, string>()
  for await (const file of matching(place, patterns)) hashes.set(file, await hashOf(path.join(place.cwd, file)))
  return hashes
}

/** Of what a test runner would see: where a link leads, whether the file can be run, and its bytes. */
async function hashOf(file: string): Promise<string> {
  const [target, stats] = await Promise.all([fs.readlink(file).catch(() => ''), fs.stat(file).catch(() => undefined)])
  const hash = createHash('sha256').update(
    `${target}\0${stats && stats.mode & (constants.S_IFMT | constants.S_IXUSR)}\0`,
  )
  if (stats?.isFile()) await pipeline(createReadStream(file), hash, { end: false })
  return hash.digest('base64url')
}

/** How the protected files differ from the start. Without `additions`, files that the checks have just made are let be. */
export async function tampering(task: GoalTask, services: Services, { additions = true } = {}): Promise<string[]> {
  const { protectedFiles, byproducts } = baselineOf(task)
  const now = await hashProtected(services.workspace.at(task.scope), task.spec.protect)
  const changes = Object.entries(protectedFiles)
    .filter(([file, hash]) => now.get(file) !== hash)
    .map(([file]) => `${now.has(file) ? 'changed' : 'deleted'}: ${file}`)
  const known = new Set([...Object.keys(protectedFiles), ...byproducts])
  const added = additions ? [...now.keys()].filter((file) => !known.has(file)) : []
  return listed([...changes, ...added.map((file) => `added: ${file}`)])
}

/** Where the worker can restore protected files from. Git cannot, if they were uncommitted or ignored. */
export const originalsOf = (task: GoalTask, { workspace }: Services): string =>
  workspace.outputPath(`${task.id}-protected`)

export async function keepOriginals(task: GoalTask, services: Services, files: string[]): Promise<void> {
  const { root, cwd } = services.workspace.at(task.scope)
  for (const file of files.map((each) => path.join(cwd, each))) {
    const stats = await fs.lstat(file)
    if (stats.isFile() && stats.size <= services.settings.limits.goalRestoreFileBytes)
      await fs.cp(file, path.join(originalsOf(task, services), path.relative(root, file)))
  }
}
