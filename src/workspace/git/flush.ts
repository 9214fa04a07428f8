// Most snapshots of the workspace are only compared, so git is not made to wait for the disk as it writes them. One that
// is to be kept is flushed first, or a power cut could leave a ref, or a worktree's saved work, with objects missing.

import fs from 'node:fs/promises'
import { looseObject, type Shadow } from './shadow.ts'

const AT_ONCE = 16

/** Flushes the objects of a snapshot that the last flushed one lacks. */
export async function flushSnapshot(shadow: Shadow, snapshot: string): Promise<void> {
  const { git, flushed } = shadow
  if (snapshot === flushed) return
  // `git gc` may have taken the last one, and then every object is listed.
  const since = flushed ? ['--ignore-missing', `^${flushed}`] : []
  const ids = await git.text(['rev-list', '--objects', '--no-object-names', snapshot, ...since])
  const files = (ids.match(/\w+/g) ?? []).map((id) => looseObject(shadow, id))
  for (let at = 0; at < files.length; at += AT_ONCE) await Promise.all(files.slice(at, at + AT_ONCE).map(flushFile))
  shadow.flushed = snapshot
}

/** An object that has no file of its own is in a pack, which git has flushed. */
async function flushFile(file: string): Promise<void> {
  const handle = await fs.open(file).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error
  })
  await handle?.sync().finally(() => handle.close())
}
