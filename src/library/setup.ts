import type { Context } from './context.ts'

export function setupMethods(_context: Context) {
  return {}
}
