import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import { findOwnProgram, randomName } from '../paths.ts'
import type { Site } from '../site.ts'

export interface Pipe {
  /** To be given to a child, and then closed. */
  writeEnd: number
  readEnd: net.Socket
}

/**
 * What Node calls a pipe is a socket, and on Linux `echo > /dev/stderr` fails on a socket. So commands write to named
 * pipes there, each used again once all its writers have gone. Gives nothing where Node's own will do.
 */
export function createPipes(site: Site): (() => Pipe) | undefined {
  const mkfifo = process.platform === 'linux' && findOwnProgram('mkfifo', site.env)
  if (!mkfifo) return undefined
  const idle: string[] = []
  return () => {
    site.makeScratch()
    const file = idle.pop() ?? path.join(site.scratch, `pipe-${randomName()}`)
    if (!fs.existsSync(file)) execFileSync(mkfifo, [file], { env: {}, stdio: 'ignore' })
    const fd = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK)
    const writeEnd = fs.openSync(file, fs.constants.O_WRONLY)
    const readEnd = new net.Socket({ fd, writable: false })
    readEnd.once('close', () => readEnd.readableEnded && idle.push(file))
    return { writeEnd, readEnd }
  }
}
