import type { Context } from './context.ts'

export function clusterMethods(_context: Context) {
  return {}
}
