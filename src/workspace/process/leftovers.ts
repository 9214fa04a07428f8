import { execFile } from 'node:child_process'
import fs from 'node:fs/promises'
import { promisify } from 'node:util'
import { textAt } from '../paths.ts'
import { pids } from './table.ts'
import { endTree, type Tree } from './tree.ts'

/** What a run must not leave behind. */
export interface Leftovers {
  trees: Tree[]
  paths: string[]
  graceMs: number
}

export async function clear({ trees, paths, graceMs }: Leftovers): Promise<void> {
  await Promise.all(trees.map((tree) => endTree(tree, graceMs)))
  const sandboxes = pids().map((pid) => textAt(`/proc/${pid}/cmdline`) ?? '')
  // Removing a file lifts every mount over it. Another run whose sandbox has one will remove the file in its turn.
  const isMounted = (file: string) => sandboxes.some((words) => words.includes(`\0--ro-bind-try\0${file}\0`))
  await Promise.allSettled(paths.filter((file) => !isMounted(file)).map(remove))
}

async function remove(file: string): Promise<void> {
  const attempt = () => fs.rm(file, { recursive: true, force: true })
  // Go makes the folders of its module cache read-only.
  await attempt().catch(() =>
    promisify(execFile)('/bin/chmod', ['-R', 'u+rwX', file], { env: {} }).then(attempt, attempt),
  )
}
