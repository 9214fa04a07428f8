/** Does the work on the first call, and remembers the result. */
export function once<T>(work: () => T): () => T {
  let done: { result: T } | undefined
  return () => {
    done ??= { result: work() }
    return done.result
  }
}

/** Does the work on the first call with each key, and remembers the result. */
export function oncePer<Key, T>(work: (key: Key) => T): (key: Key) => T {
  const results = new Map<Key, T>()
  return (key) => {
    if (!results.has(key)) results.set(key, work(key))
    return results.get(key) as T
  }
}
