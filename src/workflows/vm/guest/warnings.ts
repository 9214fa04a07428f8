// Throws that do not end the script are reported, since each may be a bug in it.
import { act, host, launch } from './host.ts'
import { show } from './json.ts'

const unhandled = new Map<object, unknown>()

export const stackOf = (error: unknown): string => (error instanceof Error ? String(error.stack) : '')

export function warnOf(what: string, error: unknown): void {
  const text = host.locate(`${what} ${show(error)}`, stackOf(error)).slice(0, launch.limits.resultChars)
  act({ type: 'log', level: 'warning', text })
}

export function trackRejection(promise: object, error: unknown, handled: boolean): void {
  if (handled) unhandled.delete(promise)
  else unhandled.set(promise, error)
}

/** To be called only when the script can go no further, since until then it may still await the promises. */
export function tellUnhandled(): void {
  for (const error of unhandled.values()) warnOf('Nothing awaited a promise that threw.', error)
  unhandled.clear()
}
