/** Does the work on the first call, and remembers the result. */
export function once<T>(work: () => T): () => T {
  let done: { result: T } | undefined
  return () => {
    done ??= { result: work() }
    return done.result
  }
}

/** Does the work on the first call with each key, and remembers the result. */
export const oncePer = <Key, T>(work: (key: Key) => T) => remembering(new Map<Key, T>(), work)

/** The same, for as long as the key is in use. */
export const oncePerObject = <Key extends object, T>(work: (key: Key) => T) => remembering(new WeakMap<Key, T>(), work)

interface Results<Key, T> {
  has(key: Key): boolean
  get(key: Key): T | undefined
  set(key: Key, result: T): unknown
}

function remembering<Key, T>(results: Results<Key, T>, work: (key: Key) => T): (key: Key) => T {
  return (key) => {
    if (!results.has(key)) results.set(key, work(key))
    return results.get(key) as T
  }
}
