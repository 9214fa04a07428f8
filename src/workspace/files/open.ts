// The file tools run outside the sandbox, beside commands that can swap a folder for a link at any time. So a path that
// has been permitted is used only through a descriptor of its folder, once that is confirmed to be the same folder.

import fs from 'node:fs'
import path from 'node:path'
import { getSystemErrorMap } from 'node:util'
import { BatonError } from '../../kernel/errors.ts'
import { entryAt } from '../paths.ts'

const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = fs.constants

/** Gives `use` a path for the real folder that no rename can redirect. Only Linux has such paths. */
export function inFolder<T>(folder: string, use: (held: string) => T): T {
  if (process.platform !== 'linux') return use(folder)
  const fd = fs.openSync(folder, O_RDONLY | O_DIRECTORY)
  try {
    const held = `/proc/self/fd/${fd}`
    if (fs.readlinkSync(held) !== folder) throw new BatonError('denied', `${folder} has just moved. Try again.`)
    return use(held)
  } finally {
    fs.closeSync(fd)
  }
}

export function makeFolder(folder: string): void {
  if (entryAt(folder)) return
  makeFolder(path.dirname(folder))
  inFolder(path.dirname(folder), (held) => fs.mkdirSync(path.join(held, path.basename(folder))))
}

/** Opens a real path, and refuses anything but an ordinary file: a pipe would block, and a device may never end. */
export function openFile(file: string): { fd: number; size: number } {
  return inFolder(path.dirname(file), (held) => {
    const entry = path.join(held, path.basename(file))
    const stats = fs.lstatSync(entry)
    refuseUnlessFile(file, stats)
    return { fd: fs.openSync(entry, O_RDONLY | O_NOFOLLOW | O_NONBLOCK), size: stats.size }
  })
}

export function refuseUnlessFile(file: string, stats: fs.Stats): void {
  if (stats.isFile()) return
  const refusal = (kind: string) => new BatonError('invalid', `${file} is ${kind}, not a file.`)
  if (stats.isDirectory()) throw refusal('a folder')
  throw refusal(stats.isSymbolicLink() ? 'a loop of links' : 'a pipe, socket or device')
}

/** Puts a system error in the caller's terms. Node's own message would name the descriptor. */
export function explained(error: unknown, doing: string, file: string): unknown {
  if (!(error instanceof Error && 'errno' in error)) return error
  const [code, cause] = getSystemErrorMap().get(Number(error.errno)) ?? ['', error.message]
  return new BatonError(code === 'ENOENT' ? 'not-found' : 'unavailable', `Cannot ${doing} ${file}: ${cause}.`)
}
