/*
 * Who changed a file, when several tasks work in one folder.
 *
 * A snapshot is taken whenever a piece of work begins or ends, so between two snapshots the same pieces were under way.
 * A file that differs between them was changed by the tool that was writing that file, or else by one of the commands.
 * If commands of several tasks were running, the system cannot say which, and each is only suspected.
 */

import { queue } from '../util/queue.ts'
import type { Git } from '../workspace/git/index.ts'

/** A write, a command, a merge or a vendor's turn. */
export interface Work {
  task: string
  /** The only file that it can change, if it has one, relative to the folder. */
  file?: string
}

/** By file, whether a piece of work is known to have changed it, or is only suspected. */
export type Findings = Map<string, 'known' | 'suspected'>

interface Piece extends Work {
  stage: 'waiting' | 'running' | 'ended'
  /** Only for a piece that is observed. */
  findings?: Findings
  /** A snapshot failed while it ran. */
  unseen?: true
}

export class Authors {
  readonly #openGit: () => Promise<Git>
  readonly #root: string
  readonly #pieces = new Set<Piece>()
  readonly #inTurn = queue()
  #nextLook?: Promise<string | undefined>
  #lastTree?: string
  #lastDiff?: { between: string; files: Set<string> }

  constructor(openGit: () => Promise<Git>, root: string) {
    this.#openGit = openGit
    this.#root = root
  }

  /** Runs work whose changes need not be found, only kept from being put down to its neighbours. */
  async include<T>(who: Work, work: () => Promise<T>): Promise<T> {
    const piece: Piece = { ...who, stage: 'running' }
    this.#pieces.add(piece)
    try {
      return await work()
    } finally {
      piece.stage = 'ended'
      if (![...this.#pieces].some(({ findings }) => findings)) this.#pieces.delete(piece)
    }
  }

  /** To be awaited before the work. Gives the function to call after it, which finds nothing out if git fails. */
  async observe(who: Work): Promise<() => Promise<Findings | undefined>> {
    const findings: Findings = new Map()
    const piece: Piece = { ...who, stage: 'waiting', findings }
    this.#pieces.add(piece)
    const before = await this.#look()
    piece.stage = 'running'
    return async () => {
      piece.stage = 'ended'
      const after = await this.#look()
      if (!before || !after || piece.unseen) return undefined
      if (!findings.size) return findings
      // Tests make files and remove them again, and a snapshot in between will have seen those.
      const lasting = await this.#filesChanged(before, after).catch(() => undefined)
      return lasting && new Map([...findings].filter(([file]) => lasting.has(file)))
    }
  }

  /** Takes a snapshot, and finds who changed what since the last. Callers that ask before it begins share one. */
  #look(): Promise<string | undefined> {
    this.#nextLook ??= this.#inTurn(async () => {
      this.#nextLook = undefined
      const ended = [...this.#pieces].filter(({ stage }) => stage === 'ended')
      this.#lastTree = await this.#catchUp().catch(() => {
        for (const piece of this.#begun()) piece.unseen = true
        return undefined
      })
      for (const piece of ended) this.#pieces.delete(piece)
      return this.#lastTree
    })
    return this.#nextLook
  }

  async #catchUp(): Promise<string> {
    const tree = await (await this.#openGit()).snapshot(this.#root)
    if (this.#lastTree && this.#begun().some(({ findings }) => findings)) {
      const files = await this.#filesChanged(this.#lastTree, tree)
      const begun = this.#begun()
      for (const file of files) attribute(file, begun)
    }
    return tree
  }

  #begun(): Piece[] {
    return [...this.#pieces].filter(({ stage }) => stage !== 'waiting')
  }

  /** Work that ran alone asks about the same two snapshots twice, so the last answer is kept. */
  async #filesChanged(from: string, to: string): Promise<Set<string>> {
    if (from === to) return new Set()
    const between = `${from}..${to}`
    if (this.#lastDiff?.between === between) return this.#lastDiff.files
    const files = new Set((await (await this.#openGit()).changes(from, to)).map(({ path }) => path))
    this.#lastDiff = { between, files }
    return files
  }
}

function attribute(file: string, pieces: Piece[]): void {
  const writers = pieces.filter((piece) => piece.file === file)
  const suspects = writers.length ? writers : pieces.filter((piece) => piece.file === undefined)
  const isKnown = writers.length > 0 || new Set(suspects.map(({ task }) => task)).size === 1
  for (const { findings } of suspects)
    if (isKnown || !findings?.has(file)) findings?.set(file, isKnown ? 'known' : 'suspected')
}
