// Protected files. They are read from the disk and compared by content, so nothing that git is told can hide a change.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { pipeline } from 'node:stream/promises'
import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import { entryAt, isWithin, orNothing } from '../workspace/paths.ts'
import type { Place } from '../workspace/types.ts'
import { filesOf } from './files.ts'
import { baseOf, isException, literally, matching } from './patterns.ts'
import { listed } from './prompts/common.ts'
import { baselineOf, type Protection } from './record.ts'
import type { GoalTask } from './spec.ts'

const STREAMED_BYTES = 1024 * 1024

type Survey = Map<string, { hash: string; writtenAt?: number }>

/** Each hash is of what a test runner would see: where a link leads, whether the file can be run, and its bytes. */
async function survey(place: Place, patterns: string[]): Promise<Survey> {
  const found: Survey = new Map()
  for await (const name of matching(place, patterns)) {
    const file = path.join(place.cwd, name)
    const stats = orNothing(() => fs.statSync(file))
    const target = entryAt(file)?.isSymbolicLink() ? fs.readlinkSync(file) : ''
    const mode = stats && stats.mode & (fs.constants.S_IFMT | fs.constants.S_IXUSR)
    const hash = createHash('sha256').update(`${target}\0${mode}\0`)
    // For a small file, a stream costs many times what the reading does.
    if (stats?.isFile() && stats.size < STREAMED_BYTES) hash.update(fs.readFileSync(file))
    else if (stats?.isFile()) await pipeline(fs.createReadStream(file), hash, { end: false })
    found.set(name, { hash: hash.digest('base64url'), writtenAt: stats?.ctimeMs })
  }
  return found
}

/** Settles what is protected, by watching the first run of the checks. Throws if every run changes one of the files. */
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
  keepOriginals(task, services, originals)
  const exceptions = output.length ? ` Left out, as build output: ${listed(output).join(', ')}.` : ''
  if (patterns.length) task.say(`Protected files: ${originals.length}.${exceptions}`)
  const hashes = [...after].flatMap(([file, { hash }]) => (before.has(file) ? [[file, hash]] : []))
  return { patterns, hashes: Object.fromEntries(hashes), made: [...after.keys()].filter((file) => !before.has(file)) }
}

/** The ignored files and folders in which the checks have just written a match, unless a pattern starts there. */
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
  return fs.existsSync(copies) ? copies : `git: git show ${baselineOf(task).tree}:PATH`
}

function keepOriginals(task: GoalTask, services: Services, files: string[]): void {
  const { root, cwd } = services.workspace.at(task.scope)
  const copies = originalsOf(task, services)
  for (const file of files.map((each) => path.join(cwd, each))) {
    const stats = entryAt(file)
    if (!stats?.isFile() || stats.size > services.settings.limits.goalRestoreFileBytes) continue
    const copy = path.join(copies, path.relative(root, file))
    fs.mkdirSync(path.dirname(copy), { recursive: true })
    // An earlier try may have left a copy, which is as read-only as its original.
    fs.rmSync(copy, { force: true })
    fs.copyFileSync(file, copy)
  }
}
