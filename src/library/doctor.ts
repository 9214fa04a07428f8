import type { Context } from './context.ts'

export function doctorMethods(_context: Context) {
  return {}
}
