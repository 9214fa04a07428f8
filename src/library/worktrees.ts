import type { Context } from './context.ts'

export function worktreeMethods(_context: Context) {
  return {}
}
