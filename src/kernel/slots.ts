interface Ticket<Holder> {
  holder: Holder
  granted: Promise<void>
  grant(): void
}

/** The right to work, for a fixed number of holders at once. */
export class Slots<Holder> {
  readonly #size: number
  readonly #holders = new Set<Holder>()
  readonly #tickets = new Map<Holder, Ticket<Holder>>()
  /** Work that has begun goes ahead of work that has not, so that few agents are ever half done. */
  readonly #returning: Ticket<Holder>[] = []
  readonly #newcomers: Ticket<Holder>[] = []

  constructor(size: number) {
    this.#size = size
  }

  /** Gives nothing to wait for if the holder has a slot, or gets one at once. */
  take(holder: Holder, returning: boolean): Promise<void> | undefined {
    if (this.#holders.size < this.#size) this.#holders.add(holder)
    if (this.#holders.has(holder)) return undefined
    return (this.#tickets.get(holder) ?? this.#queue(holder, returning)).granted
  }

  #queue(holder: Holder, returning: boolean): Ticket<Holder> {
    let grant = () => {}
    const granted = new Promise<void>((resolve) => (grant = resolve))
    const ticket = { holder, granted, grant }
    this.#tickets.set(holder, ticket)
    ;(returning ? this.#returning : this.#newcomers).push(ticket)
    return ticket
  }

  /** Gives up a slot, or a place in the queue. Whatever waited in that place goes on, since no slot will come for it. */
  release(holder: Holder): void {
    this.#tickets.get(holder)?.grant()
    this.#tickets.delete(holder)
    this.#holders.delete(holder)
    while (this.#holders.size < this.#size) {
      const next = this.#returning.shift() ?? this.#newcomers.shift()
      if (!next) return
      if (this.#tickets.get(next.holder) !== next) continue
      this.#tickets.delete(next.holder)
      this.#holders.add(next.holder)
      next.grant()
    }
  }
}
