// Taking a folder from one snapshot to another, wholly or not at all.
import fs from 'node:fs'
import path from 'node:path'
import { BatonError, messageOf } from '../../kernel/errors.ts'
import { orNothing } from '../paths.ts'
import { foldersAbove, type GitCommand, onDisk, pathText, type RawPath } from './command.ts'
import type { RawChange } from './history.ts'
import { statAt } from './staging.ts'

export interface Rewrite {
  /** On the folder, with an index that matches `before`. */
  git: GitCommand
  folder: string
  before: string
  after: string
  changes: RawChange[]
}

/** Folders that are to become files, and hold ignored files, which git would delete without a word. */
export function inTheWay({ folder, changes }: Rewrite): string[] {
  const deleted = new Set(changes.filter(({ status }) => status === 'deleted').map(({ raw }) => raw))
  const holdsMore = (raw: RawPath): boolean =>
    statAt(folder, raw)?.isDirectory()
      ? fs.readdirSync(onDisk(folder, raw), 'latin1').some((name) => holdsMore(`${raw}/${name}`))
      : !deleted.has(raw)
  return changes
    .filter(({ raw, status }) => status === 'added' && statAt(folder, raw)?.isDirectory() && holdsMore(raw))
    .map((change) => change.path)
}

export async function rewrite(plan: Rewrite): Promise<void> {
  const { git, folder, before, after, changes } = plan
  for (const { raw } of changes) demandWritable(folder, raw)
  const was = changes.map(({ raw }) => statAt(folder, raw))
  try {
    await git.text(['read-tree', '-m', '-u', before, after])
  } catch (error) {
    // Git checks every file before it writes one.
    if (/not uptodate|would be overwritten|would lose/.test(messageOf(error)))
      throw new BatonError(
        'conflict',
        `A file changed meanwhile, so nothing was applied. Try again. ${messageOf(error)}`,
      )
    await undo(plan)
    throw new BatonError('unavailable', `The files could not be written, and are as they were. ${messageOf(error)}`)
  } finally {
    for (const [at, { raw }] of changes.entries()) await finishFile(folder, raw, was[at])
  }
}

/** Checked beforehand, because git only warns of a file that it cannot delete, and reports success. */
function demandWritable(folder: string, raw: RawPath): void {
  const above = foldersAbove(raw).findLast((each) => statAt(folder, each)?.isDirectory()) ?? ''
  try {
    fs.accessSync(onDisk(folder, above), fs.constants.W_OK)
  } catch {
    throw new BatonError(
      'denied',
      `Nothing was applied, because ${path.join(folder, pathText(above))} is not writable.`,
    )
  }
}

async function undo({ git, folder, before, changes }: Rewrite): Promise<void> {
  const added = changes.filter(({ status }) => status === 'added').map(({ raw }) => raw)
  const isInside = (raw: RawPath) => foldersAbove(raw).every((above) => statAt(folder, above)?.isDirectory())
  for (const raw of added.filter(isInside)) orNothing(() => fs.unlinkSync(onDisk(folder, raw)))
  for (const raw of added.flatMap((each) => foldersAbove(each).reverse()).filter(isInside))
    orNothing(() => fs.rmdirSync(onDisk(folder, raw)))
  const earlier = changes.filter(({ status }) => status !== 'added').map(({ raw }) => raw)
  await git.records(['checkout-index', '--force', '-z', '--stdin'], earlier).catch((error) => {
    const remedy = `Their earlier content is in the git tree ${before}.`
    throw new BatonError(
      'unavailable',
      `The files could be neither written nor put back. ${remedy} ${messageOf(error)}`,
    )
  })
}

/** Gives a rewritten file its earlier permissions, of which git keeps only `x`, and flushes it, which git does not. */
async function finishFile(folder: string, raw: RawPath, was?: fs.Stats): Promise<void> {
  const now = statAt(folder, raw)
  if (!now?.isFile() || (now.ino === was?.ino && now.ctimeMs === was.ctimeMs)) return
  const file = await fs.promises.open(onDisk(folder, raw))
  try {
    if (was?.isFile()) {
      const runnable = now.mode & 0o100 ? was.mode & 0o111 || (was.mode & 0o444) >> 2 : 0
      await file.chmod((was.mode & 0o666) | runnable)
    }
    await file.sync()
  } finally {
    await file.close()
  }
}
