import fs from 'node:fs'
import path from 'node:path'
import { entryAt, isWithin, orNothing, randomName } from '../paths.ts'
import type { Place } from '../types.ts'
import { explained, inFolder, makeFolder, refuseUnlessFile } from './open.ts'

export function writeFile(place: Place, given: string, content: string): { isNew: boolean; isTemporary: boolean } {
  const file = place.resolve(given, 'write')
  try {
    makeFolder(path.dirname(file))
    const isNew = !entryAt(file)
    replaceFile(place, file, content)
    return { isNew, isTemporary: place.mode !== 'full-access' && !isWithin(place.root, file) }
  } catch (error) {
    throw explained(error, 'write', file)
  }
}

/** The file is at all times the old one or the new one, and is on disk before the log can say that it was written. */
export function replaceFile(place: Place, file: string, content: string): void {
  inFolder(path.dirname(file), (held) => {
    const target = path.join(held, path.basename(file))
    const old = fs.lstatSync(target, { throwIfNoEntry: false })
    if (old) {
      refuseUnlessFile(file, old)
      // A rename would go through even if the file is marked read-only.
      fs.accessSync(target, fs.constants.W_OK)
    }
    const draft = `.baton-${randomName()}.tmp`
    place.withDraft(path.join(path.dirname(file), draft), () =>
      putInPlace(path.join(held, draft), target, content, old),
    )
    orNothing(() => syncFolder(held))
  })
}

function putInPlace(draft: string, target: string, content: string, old?: fs.Stats): void {
  const fd = fs.openSync(draft, 'wx', old ? 0o600 : 0o666)
  try {
    fs.writeFileSync(fd, content)
    if (old) {
      orNothing(() => fs.fchownSync(fd, old.uid, old.gid))
      fs.fchmodSync(fd, old.mode)
    }
    fs.fsyncSync(fd)
    fs.renameSync(draft, target)
  } catch (error) {
    fs.rmSync(draft, { force: true })
    throw error
  } finally {
    fs.closeSync(fd)
  }
}

/** Makes a rename durable. Some file systems cannot. */
function syncFolder(folder: string): void {
  const fd = fs.openSync(folder, 'r')
  try {
    fs.fsyncSync(fd)
  } finally {
    fs.closeSync(fd)
  }
}
