// How many promise jobs these take decides the order of a script's calls, so a change here would break stored journals.
import { launch, refuse } from './host.ts'
import { warnOf } from './warnings.ts'

type Stage = (previous: unknown, item: unknown, index: number) => unknown

const isFunction = (value: unknown) => typeof value === 'function'

export function parallel(thunks: (Promise<unknown> | (() => unknown))[]) {
  if (!Array.isArray(thunks) || !thunks.every((thunk) => isFunction(thunk) || thunk instanceof Promise))
    return refuse('parallel() takes an array of functions, such as items.map((item) => () => agent(...)).')
  return each('parallel', thunks, (thunk) => (thunk instanceof Promise ? thunk : thunk()))
}

export function pipeline(items: unknown[], ...stages: Stage[]) {
  if (!Array.isArray(items) || !stages.every(isFunction))
    return refuse('pipeline() takes an array, and then a function (previous, item, index) for each stage.')
  return each('pipeline', items, async (item, index) => {
    let previous = item
    for (const stage of stages) previous = await stage(previous, item, index)
    return previous
  })
}

/** Runs every item at once. One that throws becomes null. */
function each<T>(name: string, items: T[], work: (item: T, index: number) => unknown): Promise<unknown[]> {
  const { limits } = launch
  if (items.length > limits.itemsPerCall) {
    const most = `${name}() takes at most ${limits.itemsPerCall} items (limits.itemsPerCall)`
    return refuse(`${most}, and was given ${items.length}. Split them into batches.`, 'limit')
  }
  const attempt = async (item: T, index: number) => {
    try {
      return await work(item, index)
    } catch (error) {
      warnOf(`Item ${index} of ${name}() threw, and is null.`, error)
      return null
    }
  }
  return Promise.all(Array.from(items, attempt))
}
