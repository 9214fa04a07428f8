export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined }
export type JsonSchema = { [keyword: string]: Json | undefined }

export type Status =
  'running' | 'waiting' | 'stopping' | 'paused' | 'interrupted' | 'completed' | 'failed' | 'cancelled'

export const hasEnded = (status: Status): boolean =>
  status === 'completed' || status === 'failed' || status === 'cancelled'

export interface Reason {
  code: string
  message: string
  /** For a bug report: at most 4,096 bytes, with no tool input, file content, credential or raw payload. */
  diagnostic?: string
}

export type PauseCode = (typeof PAUSE_CODES)[number]
export const PAUSE_CODES = [
  'user',
  'budget',
  'round-limit',
  'no-progress',
  'back-off',
  'blocked',
  'infra',
  'needs-input',
] as const

export interface Pause extends Reason {
  code: PauseCode
}

/** How a task ended. Failure is a value, and keeps whatever partial output there was. */
export type Outcome = (
  | { status: 'completed'; value: Json }
  | { status: 'failed' | 'cancelled'; reason: Reason; value?: Json }
) & {
  /** The runtime's words about it, for the parent's model. */
  note?: string
}

export const completed = (value: Json): Outcome => ({ status: 'completed', value })
export const failed = (code: string, message: string, value?: Json): Outcome => ({
  status: 'failed',
  reason: { code, message },
  value,
})

export interface Usage {
  /** Includes the cached ones. */
  inputTokens: number
  cachedInputTokens: number
  outputTokens: number
  /** The cost of the requests whose price is known; null if there were none. */
  costUsd: number | null
  /** Some of the counts are Baton's estimate, because the provider gave none. */
  estimated?: true
}

export const NO_USAGE: Usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, costUsd: null }

export const tokensOf = (usage: Usage): number => usage.inputTokens + usage.outputTokens

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cachedInputTokens: a.cachedInputTokens + b.cachedInputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    costUsd: a.costUsd === null ? b.costUsd : a.costUsd + (b.costUsd ?? 0),
    ...((a.estimated || b.estimated) && { estimated: true }),
  }
}

/** For an estimate, where no provider has counted. */
export const CHARS_PER_TOKEN = 4

export const isJsonObject = (value: unknown): value is Record<string, Json> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
