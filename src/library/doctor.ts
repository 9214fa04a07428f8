import type { Context } from './context.ts'

export function doctorMethods(context: Context) {
  return {
    /** What is set up and what is missing. It makes no model request. */
    doctor: async () => (await import('./diagnosis.ts')).diagnose(context),
  }
}
