import type { Context } from './context.ts'

export function goalMethods(_context: Context) {
  return {}
}
