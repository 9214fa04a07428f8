import type { Event, LiveEvent } from './events.ts'

export type RunEvent = Event | LiveEvent
export type Observer = (event: RunEvent) => unknown

/** Onlookers of a run. Each gets its own copy of an event, and what it throws goes nowhere. */
export class Observers {
  readonly #all = new Set<{ observer: Observer; types?: ReadonlySet<string> }>()

  /** Gives a function that removes the observer. */
  add(observer: Observer, types?: readonly RunEvent['type'][]): () => void {
    const entry = { observer, types: types && new Set(types) }
    this.#all.add(entry)
    return () => void this.#all.delete(entry)
  }

  emit(event: RunEvent): void {
    for (const { observer, types } of this.#all) {
      if (types && !types.has(event.type)) continue
      const notify = async () => observer(JSON.parse(JSON.stringify(event)))
      notify().catch(() => {})
    }
  }
}
