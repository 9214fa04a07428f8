import { type ChildProcess, spawn } from 'node:child_process'
import fs from 'node:fs'
import { BatonError } from '../../kernel/errors.ts'
import { packageFile } from '../../kernel/package.ts'
import { randomName } from '../paths.ts'
import { type Leftover, removePaths } from './leftovers.ts'
import { giveUpShare, type Share, takeShare } from './shared-files.ts'
import type { Tree } from './tree.ts'

/**
 * Each line that the shell is sent sets one leftover, or takes one back, so a report costs the same however many there
 * are. Its input ends when Baton dies, and it then runs the reaper.
 */
const SCRIPT = `trap '' HUP INT TERM
while read -r id json; do
  if [ "$json" ]; then export "LEFTOVER_$id=$json"; else unset "LEFTOVER_$id"; fi
done
exec "$@"`

/** Knows what a run has to clear away. `close` clears it. If Baton dies first, a waiting shell starts `reaper.ts`. */
export class Watchdog {
  readonly #graceMs: number
  /** By id, as the shell has them. */
  readonly #leftovers = new Map<number, Leftover>()
  readonly #stops = new Set<() => Promise<unknown>>()
  readonly #shares = new Map<string, Share>()
  readonly #descriptors: number[] = []
  #lastId = 0
  #shell: ChildProcess | undefined
  #closing: Promise<void> | undefined

  constructor(graceMs: number) {
    this.#graceMs = graceMs
  }

  /**
   * Call it before a program starts, and give the program the tree's mark. Then there is no instant at which Baton could
   * die and leave a program that the watchdog cannot find.
   */
  watch(contained: boolean, stop: () => Promise<unknown>) {
    const tree: Tree = { leader: -1, startedAt: 0, mark: randomName(), contained }
    const id = this.#add({ kind: 'tree', tree, graceMs: this.#graceMs })
    this.#stops.add(stop)
    return {
      tree,
      started: (leader: number, startedAt: number) => {
        Object.assign(tree, { leader, startedAt })
        this.#report(id)
      },
      gone: () => {
        this.#stops.delete(stop)
        this.#drop(id)
      },
    }
  }

  removeAtEnd(path: string): void {
    this.#add({ kind: 'path', path })
  }

  /** Runs work that makes this file and takes it away again. If Baton dies in between, the file is removed. */
  withDraft(path: string, work: () => void): void {
    const id = this.#add({ kind: 'path', path })
    try {
      work()
    } finally {
      this.#drop(id)
    }
  }

  /** Keeps other runs from removing this file, and removes it at the end if none needs it. Says whether it could. */
  share(file: string, flock: string): boolean {
    this.refuseIfClosed()
    if (this.#shares.has(file)) return true
    const share = takeShare(file, flock)
    if (!share) return false
    this.#shares.set(file, share)
    // The lock must outlast a killed Baton until its processes are gone, and only a new shell can inherit it.
    const previous = this.#shell
    this.#shell = undefined
    for (const id of this.#leftovers.keys()) this.#report(id)
    this.#add({ kind: 'share', share })
    previous?.kill('SIGKILL')
    return true
  }

  closeAtEnd(descriptor: number): void {
    if (this.#closing) fs.closeSync(descriptor)
    this.refuseIfClosed()
    this.#descriptors.push(descriptor)
  }

  refuseIfClosed(): void {
    if (this.#closing) throw new BatonError('unavailable', 'The run has stopped.')
  }

  close(): Promise<void> {
    this.#closing ??= this.#close()
    return this.#closing
  }

  async #close(): Promise<void> {
    await Promise.all([...this.#stops].map((stop) => stop()))
    await removePaths([...this.#leftovers.values()].flatMap((each) => (each.kind === 'path' ? each.path : [])))
    for (const descriptor of this.#descriptors) fs.closeSync(descriptor)
    // No waiting between these two: the shell holds the locks too, and another run in this process may want them.
    for (const share of this.#shares.values()) giveUpShare(share)
    this.#shell?.kill('SIGKILL')
  }

  #add(leftover: Leftover): number {
    this.refuseIfClosed()
    this.#leftovers.set(++this.#lastId, leftover)
    this.#report(this.#lastId)
    return this.#lastId
  }

  #drop(id: number): void {
    this.#leftovers.delete(id)
    this.#report(id)
  }

  #report(id: number): void {
    this.#shell ??= startShell([...this.#shares.values()])
    this.#shell.stdin?.write(`${id} ${JSON.stringify(this.#leftovers.get(id)) ?? ''}\n`)
  }
}

function startShell(shares: Share[]): ChildProcess {
  const args = ['-c', SCRIPT, 'baton-watchdog', process.execPath, packageFile('dist/reaper.js')]
  // The shell, and so the reaper, gets each lock's descriptor under the number that it has here.
  const stdio: ('pipe' | 'ignore' | number)[] = ['pipe', 'ignore', 'ignore']
  for (const { descriptor } of shares) stdio[descriptor] = descriptor
  const filled = Array.from(stdio, (each) => each ?? 'ignore')
  const shell = spawn('/bin/sh', args, { cwd: '/', env: {}, detached: true, stdio: filled })
  // If the shell is lost, `close` still clears everything.
  shell.on('error', () => {}).stdin?.on('error', () => {})
  shell.unref()
  return shell
}
