export interface ToolCall {
  name: string
  /** A string is sent as it is, so it can be broken JSON. */
  input: unknown
  /** By default a fresh one. Null sends none. */
  id?: string | null
}

export interface ReportedUsage {
  /** Includes the cached ones. */
  inputTokens: number
  cachedInputTokens?: number
  outputTokens: number
}

export interface Answer {
  text?: string
  calls?: ToolCall[]
  reasoning?: string
  /** How many pieces the text, the reasoning and each call's arguments are streamed in. */
  chunks?: number
  /** By default `tool-calls` if there are any, else `stop`. */
  finish?: 'stop' | 'tool-calls' | 'length' | 'refusal'
  /** Null reports none. */
  usage?: ReportedUsage | null
}

export type Fault =
  | { fault: 'http'; status: number; message: string; code?: string; headers?: Record<string, string> }
  | { fault: 'cut' | 'reset' | 'silent'; text: string }

/** Nothing stands for the text `ok`. */
export type ScriptedReply = string | ToolCall | ToolCall[] | Answer | Fault | undefined

export const toolCall = (name: string, input: unknown = {}, id?: string | null): ToolCall => ({ name, input, id })

/** An error in the form that the endpoint gives them. `code` is the provider's own, such as `insufficient_quota`. */
export const httpError = (
  status: number,
  details: { message?: string; code?: string; headers?: Record<string, string> } = {},
): Fault => ({ fault: 'http', status, message: `Scripted error ${status}`, ...details })

/** Streams the text, and ends the response in good order without finishing the reply. */
export const cutStream = (text = 'Half of a'): Fault => ({ fault: 'cut', text })

/** Streams the text, if any, and drops the connection. */
export const resetConnection = (text = ''): Fault => ({ fault: 'reset', text })

/** Opens the stream, sends the text, if any, and then nothing more. */
export const silentStream = (text = ''): Fault => ({ fault: 'silent', text })

/** A whole reply with nothing in it. */
export const emptyReply = (): Answer => ({})

/** Never answers, not even with headers. */
export const hang = (): Promise<never> => new Promise(() => {})

export function normalise(reply: ScriptedReply = 'ok'): Answer | Fault {
  if (typeof reply === 'string') return { text: reply }
  if (Array.isArray(reply)) return { calls: reply }
  return 'name' in reply ? { calls: [reply] } : reply
}
