import fs from 'node:fs'
import path from 'node:path'
import { entryAt } from '../paths.ts'
import type { Folder } from './folder.ts'

/** Fills a new folder with a snapshot. The git folder `own` gets an index to match, so git there finds it clean. */
export async function checkOut(folder: Folder, snapshot: string, own?: string): Promise<void> {
  fs.mkdirSync(folder.path, { recursive: true })
  await folder.withIndex((git) => git.text(['read-tree', '--reset', '-u', snapshot]))
  if (own) fs.cpSync(folder.index, path.join(own, 'index'), { preserveTimestamps: true })
}

export async function removeFolder({ path: folder, index }: Folder): Promise<void> {
  fs.rmSync(index, { force: true })
  await removeAll(folder)
}

/** Tools such as Go's leave folders that even their owner may not write. */
export async function removeAll(target: string): Promise<void> {
  const remove = () => fs.promises.rm(target, { recursive: true, force: true, maxRetries: 3 })
  await remove().catch(() => {
    makeWritable(target)
    return remove()
  })
}

function makeWritable(folder: string): void {
  if (!entryAt(folder)?.isDirectory()) return
  fs.chmodSync(folder, 0o700)
  for (const name of fs.readdirSync(folder)) makeWritable(path.join(folder, name))
}
