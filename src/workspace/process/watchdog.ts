import { type ChildProcessByStdio, spawn } from 'node:child_process'
import fs from 'node:fs'
import type { Writable } from 'node:stream'
import { BatonError } from '../../kernel/errors.ts'
import { packageFile } from '../../kernel/package.ts'
import { randomName } from '../paths.ts'
import type { Leftovers } from './leftovers.ts'
import type { Tree } from './tree.ts'

/** Keeps the last line that it was sent. Its input ends when Baton does, however that happens. */
const SCRIPT = `trap '' HUP INT TERM
while IFS= read -r line; do leftovers=$line; done
[ -z "$leftovers" ] || exec "$@" "$leftovers"`

/** Knows what a run has to clear away. `close` does it, and if Baton dies first, an idle shell has it done. */
export class Watchdog {
  readonly #graceMs: number
  readonly #trees = new Map<Tree, () => Promise<unknown>>()
  readonly #paths = new Set<string>()
  readonly #descriptors: number[] = []
  #shell: ChildProcessByStdio<Writable, null, null> | undefined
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
    const { clear } = await import('./leftovers.ts')
    await clear({ trees: [], paths: [...this.#paths], graceMs: this.#graceMs })
    for (const descriptor of this.#descriptors) fs.closeSync(descriptor)
    this.#shell.stdin.end('\n')
  }

  #refuseIfClosed(): void {
    if (this.#closing) throw new BatonError('unavailable', 'The run has stopped.')
  }

  #report(): void {
    this.#shell ??= startShell()
    const trees = [...this.#trees.keys()]
    const leftovers: Leftovers = { trees, paths: [...this.#paths], graceMs: this.#graceMs }
    this.#shell.stdin.write(`${JSON.stringify(leftovers)}\n`)
  }
}

function startShell(): ChildProcessByStdio<Writable, null, null> {
  const args = ['-c', SCRIPT, 'baton-watchdog', process.execPath, packageFile('dist/reaper.js')]
  const shell = spawn('/bin/sh', args, { cwd: '/', env: {}, detached: true, stdio: ['pipe', 'ignore', 'ignore'] })
  // If it is lost, `close` still clears everything.
  shell.on('error', () => {}).stdin.on('error', () => {})
  shell.unref()
  return shell
}
