// A script's values as they leave it.
import type { Json } from '../../../kernel/values.ts'
import { parse, refuse, stringify } from './host.ts'

/** Converts or refuses what `JSON.stringify` would silently turn into `{}`. */
function faithful(_: string, value: unknown): unknown {
  if (typeof value !== 'object') return value
  if (value instanceof Promise) throw new TypeError('it holds a promise; is an `await` missing?')
  if (value instanceof Map) return Object.fromEntries(value)
  return value instanceof Set ? [...value] : value instanceof Error ? String(value) : value
}

/** Ends the run if the value cannot be JSON. `what` names the value in that message. */
export function encode(value: unknown, what: string): string | undefined {
  try {
    return stringify(value, faithful)
  } catch (error) {
    return void refuse(`${what} must be JSON: ${(error as Error).message}`, 'invalid', (error as Error).stack)
  }
}

export function copy(value: unknown, what: string): Json | undefined {
  const json = encode(value, what)
  return json === undefined ? undefined : parse(json)
}

/** Any value as text for a person. */
export function show(value: unknown): string {
  try {
    return typeof value === 'object' && !(value instanceof Error) ? stringify(value, faithful) : String(value)
  } catch {
    return Object.prototype.toString.call(value)
  }
}
