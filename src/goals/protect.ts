// Protected files. They are read from the disk and compared by content, so what git ignores or is told plays no part.
import { createHash } from 'node:crypto'
import { constants, createReadStream, existsSync } from 'node:fs'
import fs from 'node:fs/promises'
import path from 'node:path'
import { pipeline } from 'node:stream/promises'
import picomatch from 'picomatch'
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import { isWithin } from '../workspace/paths.ts'
import type { Place } from '../workspace/types.ts'
import { filesOf } from './files.ts'
import { listed } from './prompts/common.ts'
import { baselineOf, type Protection } from './record.ts'
import type { GoalTask } from './spec.ts'

/** Tools write these whenever the tests run. A wildcard passes over them; a pattern that names one does not. */
const CACHES = ['.git', 'node_modules', '.venv', '__pycache__', '.pytest_cache', '.DS_Store']

const literally = (file: string) => file.replace(/[\\*?[\]{}()!+@|]/g, '\\$&')
const baseOf = (pattern: string) => picomatch.scan(pattern, { unescape: true }).base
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
  return relative !== '**' && existsSync(absolute) ? literally(relative) : relative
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

type Survey = Map<string, { hash: string; writtenAt?: number }>

/** Each hash is of what a test runner would see: where a link leads, whether the file can be run, and its bytes. */
async function survey(place: Place, patterns: string[]): Promise<Survey> {
  const found: Survey = new Map()
  for await (const name of matching(place, patterns)) {
    const file = path.join(place.cwd, name)
    const [target, stats] = await Promise.all([fs.readlink(file).catch(() => ''), fs.stat(file).catch(() => undefined)])
    const mode = stats && stats.mode & (constants.S_IFMT | constants.S_IXUSR)
    const hash = createHash('sha256').update(`${target}\0${mode}\0`)
    if (stats?.isFile()) await pipeline(createReadStream(file), hash, { end: false })
    found.set(name, { hash: hash.digest('base64url'), writtenAt: stats?.ctimeMs })
  }
  return found
}

/** Settles what is protected, by watching the first run of the checks. Throws if no run could leave that alone. */
export async function protect(task: GoalTask, services: Services, runChecks: () => Promise<void>): Promise<Protection> {
  const place = services.workspace.at(task.scope)
  const before = await survey(place, task.spec.protect)
  await runChecks()
  const output = await buildOutput(task, services, before)
  const patterns = [...task.spec.protect, ...output.map((name) => `!${literally(name)}`)]
  const after = await survey(place, patterns)
  const originals = [...after.keys()].filter((file) => before.has(file))
  const differing = (other: Survey) => originals.filter((file) => other.get(file)?.hash !== after.get(file)?.hash)

  // A formatter changes a file once, and a log changes on every run.
  if (differing(before).length) {
    await runChecks()
    const restless = listed(differing(await survey(place, patterns))).join(', ')
    const remedy = 'Delete them or have git ignore them, or start again and leave them out with --protect "!PATH".'
    if (restless)
      throw new BatonError(
        'invalid',
        `Every run of the checks changes protected files (${restless}), so the goal could never complete. ${remedy}`,
      )
  }
  await keepOriginals(task, services, originals)
  const exceptions = output.length ? ` Left out, as build output: ${listed(output).join(', ')}.` : ''
  if (patterns.length) task.say(`Protected files: ${originals.length}.${exceptions}`)
  const hashes = [...after].flatMap(([file, { hash }]) => (before.has(file) ? [[file, hash]] : []))
  return { patterns, hashes: Object.fromEntries(hashes), made: [...after.keys()].filter((file) => !before.has(file)) }
}

/** What git ignores and the checks have just written in, if it is only a wildcard that reaches there. */
async function buildOutput(task: GoalTask, services: Services, before: Survey): Promise<string[]> {
  const place = services.workspace.at(task.scope)
  const written = [...(await survey(place, task.spec.protect))]
    .filter(([file, { writtenAt }]) => before.get(file)?.writtenAt !== writtenAt)
    .map(([file]) => file)
  if (!written.length) return []
  const named = task.spec.protect.filter((pattern) => !isException(pattern)).map(baseOf)
  const holdsAny = (top: string, files: string[]) => files.some((file) => isWithin(top, path.resolve(place.cwd, file)))
  return (await (await filesOf(task, services)).ignored())
    .map((top) => path.resolve(place.root, top))
    .filter((top) => holdsAny(top, written) && !holdsAny(top, named))
    .map((top) => path.relative(place.cwd, top))
}

/** How the protected files differ from the start. Without `additions`, files that the checks have just made are let be. */
export async function tampering(task: GoalTask, services: Services, { additions = true } = {}): Promise<string[]> {
  const { patterns, hashes, made } = baselineOf(task).protection
  const now = await survey(services.workspace.at(task.scope), patterns)
  const changes = Object.entries(hashes)
    .filter(([file, hash]) => now.get(file)?.hash !== hash)
    .map(([file]) => `${now.has(file) ? 'changed' : 'deleted'}: ${file}`)
  const known = new Set([...Object.keys(hashes), ...made])
  const added = additions ? [...now.keys()].filter((file) => !known.has(file)) : []
  return listed([...changes, ...added.map((file) => `added: ${file}`)])
}

const originalsOf = (task: GoalTask, { workspace }: Services) => workspace.outputPath(`${task.id}-protected`)

/** Where to restore protected files from. The copies have ignored files too, but stay behind when a run moves. */
export function whereOriginalsAre(task: GoalTask, services: Services): string {
  const copies = originalsOf(task, services)
  return existsSync(copies) ? copies : `git: git show ${baselineOf(task).tree}:PATH`
}

async function keepOriginals(task: GoalTask, services: Services, files: string[]): Promise<void> {
  const { root, cwd } = services.workspace.at(task.scope)
  for (const file of files.map((each) => path.join(cwd, each))) {
    const stats = await fs.lstat(file)
    if (stats.isFile() && stats.size <= services.settings.limits.goalRestoreFileBytes)
      await fs.cp(file, path.join(originalsOf(task, services), path.relative(root, file)))
  }
}
