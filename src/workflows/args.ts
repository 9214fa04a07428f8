import { BatonError, messageOf } from '../kernel/errors.ts'
import type { Json } from '../kernel/values.ts'

/** Arguments that come as text are JSON if they are an object or an array, and otherwise stay text. */
export function readArgs(text: string): Json {
  if (!/^\s*[[{]/.test(text)) return text
  try {
    return JSON.parse(text)
  } catch (error) {
    // "[urgent] fix it" is text, and an object with a slip in it is not.
    if (!/^\s*(\[\s*)?\{\s*["']?[\w-]+["']?\s*:|^\s*\[\s*["']/.test(text)) return text
    throw new BatonError('invalid', `The args look like JSON, and are not valid: ${messageOf(error)}`)
  }
}
