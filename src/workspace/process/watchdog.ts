import { type ChildProcess, spawn } from 'node:child_process'
import fs from 'node:fs'
import { BatonError } from '../../kernel/errors.ts'
import { packageFile } from '../../kernel/package.ts'
import { randomName } from '../paths.ts'
import { type Leftovers, removePaths } from './leftovers.ts'
import { giveUpShare, type Share, takeShare } from './shared-files.ts'
import type { Tree } from './tree.ts'

/** Keeps the last line that it was sent, and hands it to the reaper when its input ends, which is when Baton dies. */
const SCRIPT = `trap '' HUP INT TERM
while IFS= read -r line; do leftovers=$line; done
[ -z "$leftovers" ] || exec "$@" "$leftovers"`

/** Knows what a run has to clear away. `close` clears it. If Baton dies first, a waiting shell starts `reaper.ts`. */
export class Watchdog {
  readonly #graceMs: number
  readonly #trees = new Map<Tree, () => Promise<unknown>>()
  readonly #paths = new Set<string>()
  readonly #shares = new Map<string, Share>()
  readonly #descriptors: number[] = []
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
    this.#refuseIfClosed()
    const tree: Tree = { leader: -1, startedAt: 0, mark: `${randomName()}.`, contained }
    this.#trees.set(tree, stop)
    this.#report()
    return {
      tree,
      started: (leader: number, startedAt: number) => {
        Object.assign(tree, { leader, startedAt })
        this.#report()
      },
      gone: () => {
        this.#trees.delete(tree)
        this.#report()
      },
    }
  }

  removeAtEnd(file: string): void {
    this.#refuseIfClosed()
    if (this.#paths.has(file)) return
    this.#paths.add(file)
    this.#report()
  }

  /** Keeps other runs from removing this file, and removes it at the end if none needs it. Says whether it could. */
  share(file: string, flock: string): boolean {
    this.#refuseIfClosed()
    if (this.#shares.has(file)) return true
    const share = takeShare(file, flock)
    if (!share) return false
    this.#shares.set(file, share)
    // The lock must outlast a killed Baton until its processes are gone, and only a new shell can inherit it.
    const previous = this.#shell
    this.#shell = undefined
    this.#report()
    previous?.kill('SIGKILL')
    return true
  }

  /** Runs work that makes this file and takes it away again. If Baton dies in between, the file is removed. */
  withDraft(file: string, work: () => void): void {
    this.removeAtEnd(file)
    try {
      work()
    } finally {
      this.#paths.delete(file)
      this.#report()
    }
  }

  closeAtEnd(descriptor: number): void {
    if (this.#closing) fs.closeSync(descriptor)
    this.#refuseIfClosed()
    this.#descriptors.push(descriptor)
  }

  close(): Promise<void> {
    this.#closing ??= this.#close()
    return this.#closing
  }

  async #close(): Promise<void> {
    if (!this.#shell) return
    await Promise.all([...this.#trees.values()].map((stop) => stop()))
    await removePaths([...this.#paths])
    for (const descriptor of this.#descriptors) fs.closeSync(descriptor)
    // No waiting between these two: the shell holds the locks too, and another run in this process may want them.
    for (const share of this.#shares.values()) giveUpShare(share)
    this.#shell.kill('SIGKILL')
  }

  #refuseIfClosed(): void {
    if (this.#closing) throw new BatonError('unavailable', 'The run has stopped.')
  }

  #report(): void {
    const [trees, paths, shares] = [[...this.#trees.keys()], [...this.#paths], [...this.#shares.values()]]
    const leftovers: Leftovers = { trees, paths, shares, graceMs: this.#graceMs }
    this.#shell ??= startShell(shares)
    this.#shell.stdin?.write(`${JSON.stringify(leftovers)}\n`)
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
