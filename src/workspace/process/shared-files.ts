// A file that several runs need at once, and that the last of them removes. Each run keeps a shared lock on the file's
// folder, and a run removes the file only while it has that lock exclusively. So the file never goes while another run
// relies on it, and a run that was killed counts for nothing, because the system drops its lock.

import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { orNothing } from '../paths.ts'

export interface Share {
  file: string
  /** Of the file's folder. The lock lasts while any process has this open. */
  descriptor: number
  /** The `flock` program. Node cannot lock a file itself. */
  flock: string
}

/** A run that is removing the file has the lock for an instant. */
const WAIT_SECONDS = '2'

const lock = ({ flock, descriptor }: Share, ...flags: string[]): boolean =>
  spawnSync(flock, [...flags, '3'], { env: {}, stdio: ['ignore', 'ignore', 'ignore', descriptor] }).status === 0

/** From now on no other run removes the file. Gives nothing if the folder cannot be locked. */
export function takeShare(file: string, flock: string): Share | undefined {
  const descriptor = orNothing(() => fs.openSync(path.dirname(file), 'r'))
  if (descriptor === undefined) return undefined
  const share = { file, descriptor, flock }
  if (lock(share, '--shared', '--wait', WAIT_SECONDS)) return share
  fs.closeSync(descriptor)
  return undefined
}

/** Removes the file unless another run has a share. A failed try gives up the shared lock, so one run is always last. */
export function giveUpShare(share: Share): void {
  if (lock(share, '--exclusive', '--nonblock')) orNothing(() => fs.unlinkSync(share.file))
  fs.closeSync(share.descriptor)
}
