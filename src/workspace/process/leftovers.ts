import { execFile } from 'node:child_process'
import fs from 'node:fs'
import { promisify } from 'node:util'
import type { Share } from './shared-files.ts'
import type { Tree } from './tree.ts'

/** One thing that a run must not leave behind. */
export type Leftover =
  { kind: 'tree'; tree: Tree; graceMs: number } | { kind: 'path'; path: string } | { kind: 'share'; share: Share }

/** Removes all that it can of these files and folders. */
export const removePaths = (paths: string[]): Promise<unknown> => Promise.allSettled(paths.map(remove))

async function remove(file: string): Promise<void> {
  const attempt = () => fs.promises.rm(file, { recursive: true, force: true })
  // Go makes the folders of its module cache read-only.
  await attempt().catch(() =>
    promisify(execFile)('/bin/chmod', ['-R', 'u+rwX', file], { env: {} }).then(attempt, attempt),
  )
}
