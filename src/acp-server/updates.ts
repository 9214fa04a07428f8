// The entries of a transcript, as the protocol's updates.
import path from 'node:path'
import type { SessionUpdate, ToolCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk'
import type { Notice, Question } from '../kernel/events.ts'
import type { CallOutput, Entry } from '../library/transcript.ts'
import { excerpt, spelledOut, valueText } from '../library/words.ts'

/** Baton's tools, and the vendors' that have the same names in another case. */
const KINDS = new Map<string, ToolKind>([
  ['read', 'read'],
  ['write', 'edit'],
  ['edit', 'edit'],
  ['grep', 'search'],
  ['glob', 'search'],
  ['bash', 'execute'],
])

/** Clients render text as Markdown. Inside a fence longer than any of its own, it stays text. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}\n${text}\n${fence}`
}

const verbatim = (text: string): ToolCallContent[] =>
  text ? [{ type: 'content', content: { type: 'text', text: fenced(text) } }] : []

export const chunk = (who: 'user_message' | 'agent_message' | 'agent_thought', text: string, messageId?: string) =>
  ({ sessionUpdate: `${who}_chunk`, content: { type: 'text', text }, messageId }) as const satisfies SessionUpdate

export function toolCall({ id, tool, subject, input, result }: Entry<'call'>, cwd: string): ToolCall {
  const kind = KINDS.get(tool.toLowerCase()) ?? 'other'
  const file = (kind === 'read' || kind === 'edit') && subject ? path.resolve(cwd, subject) : undefined
  const { old_text: oldText, new_text, content } = Object(input)
  const newText = new_text ?? content
  const isDiff = file && kind === 'edit' && typeof newText === 'string' && !result?.error
  return {
    toolCallId: id,
    name: tool,
    kind,
    rawInput: input,
    status: statusOf(result),
    title: `${tool} ${excerpt(subject.replace(/\s+/g, ' '), 120)}`.trim(),
    locations: file ? [{ path: file }] : undefined,
    content: isDiff ? [{ type: 'diff', path: file, oldText, newText }] : verbatim(result?.text ?? ''),
  }
}

const statusOf = (result?: CallOutput) => (!result ? 'in_progress' : result.error ? 'failed' : 'completed')

/** The ending of a task in the background, whose own call was answered when it started. */
export function endingCall(toolCallId: string, { task, label, outcome }: Notice): ToolCall {
  const why = outcome.status === 'completed' ? '' : `${outcome.reason.message}\n`
  return {
    toolCallId,
    title: `${task} ${outcome.status}: ${excerpt(label, 120)}`,
    kind: 'other',
    status: why ? 'failed' : 'completed',
    content: verbatim(excerpt(why + valueText(outcome.value), 4000)),
  }
}

/** The command is never cut short: a person must see all that they agree to. */
export const approvalCall = (task: string, { key, text }: Question): ToolCall => ({
  toolCallId: `${task}#${key}`,
  title: 'Run a command outside the sandbox',
  kind: 'execute',
  status: 'pending',
  content: verbatim(spelledOut(text)),
})

export const questionText = (task: string, { text, schema }: Question): string =>
  `${task} asks:\n${fenced(text)}\nYour next message is the answer.${schema ? ` It must fit:\n${fenced(JSON.stringify(schema))}` : ''}`
