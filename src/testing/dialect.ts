import type { JsonSchema } from '../kernel/values.ts'
import type { Answer, ReportedUsage } from './replies.ts'

export interface Call {
  id: string
  name: string
  input: unknown
}

/** A message in the one form that every protocol is read into. Each tool result is a message of its own. */
export interface Message {
  role: 'user' | 'assistant' | 'tool'
  text: string
  /** The calls that a reply made. */
  calls: Call[]
  /** The call that a tool result answers. */
  callId?: string
}

export interface Conversation {
  system: string
  messages: Message[]
  tools: { name: string; schema?: JsonSchema }[]
}

/** An answer with nothing left to its default. */
export interface Turn {
  id: string
  model: string
  text: string
  reasoning: string
  calls: { id: string | undefined; name: string; json: string }[]
  finish: NonNullable<Answer['finish']>
  usage: Required<ReportedUsage> | null
  split(text: string): string[]
}

/** One provider's protocol. Bodies are taken on trust: one of the wrong shape throws, and is refused for that. */
export interface Dialect<Body = unknown> {
  name: 'chat' | 'anthropic' | 'responses' | 'gemini'
  path: RegExp
  read(body: Body): Conversation
  /** What the real endpoint would refuse, beyond the rules that all share. */
  objections(body: Body, model: string): Iterable<string>
  /** Server-sent events. A broken stream stops before `closing`. */
  stream(turn: Turn, body: () => Body): { events: string[]; closing: string[] }
  whole(turn: Turn, body: () => Body): object
  error(status: number, message: string, code?: string): object
  tooLong(tokens: number, limit: number): { message: string; code?: string }
}

export const message = (role: Message['role'], text: string, calls: Call[] = []): Message => ({ role, text, calls })
export const result = (callId: string, text: string): Message => ({ role: 'tool', text, calls: [], callId })

export type Content = string | { text?: string }[] | null | undefined
export const textOf = (content: Content): string =>
  typeof content === 'string' ? content : (content ?? []).flatMap((part) => part.text ?? []).join('\n')
