import type { Fault } from './faults.ts'
import type { Prose, RawCall, Received } from './stream.ts'
import type { ModelRequest, Reply, ReplyPart } from './types.ts'

/** Finish reasons with which Chat Completions servers say that they gave up. */
const GAVE_UP = /^(error|abort|insufficient_system_resource)/
/** Stands for a reply that was cut before any answer, since an empty message would make the next request invalid. */
const NOTHING_BUT_THOUGHT = '[The output limit was reached before any answer.]'

/** The reply in what was received without an error, or the reason why there is none. */
export function replyOf({ parts, finish }: Received, request: ModelRequest, contextTokens: number): Reply | Fault {
  const { unified = 'interrupted', raw } = finish?.finishReason ?? {}
  const unfinished = unified === 'other' || unified === 'error' ? !raw || GAVE_UP.test(raw) : unified === 'interrupted'
  if (unfinished) return { kind: 'passing', message: 'The reply was cut off.' }
  if (raw === 'model_context_window_exceeded')
    return { kind: 'context-length', message: 'The context window filled up during the reply.' }

  const truncated = unified === 'length'
  const content: ReplyPart[] = []
  const malformed = new Map<string, string>()
  for (const part of parts) {
    if (part.type !== 'tool-call') {
      if (matters(part)) content.push(part)
      continue
    }
    const toolCallId = freeId(part.toolCallId, request, content)
    const { input, problem } = argumentsOf(part, truncated)
    if (problem) malformed.set(toolCallId, problem)
    // Providers refuse a history with a name that no tool could have.
    const toolName = part.toolName.replace(/[^\w-]/g, '_').slice(0, 128) || 'unnamed'
    content.push({ type: 'tool-call', toolCallId, toolName, input, providerOptions: part.providerMetadata })
  }

  const calls = content.filter((part) => part.type === 'tool-call').length
  const said = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('')
  if (unified === 'content-filter' && calls === malformed.size)
    return { kind: 'refusal', message: `It declined to answer (${raw ?? unified}). ${said.slice(0, 300)}`.trim() }
  if (!calls && !said && truncated)
    return { content: [{ type: 'text', text: NOTHING_BUT_THOUGHT }], truncated, contextTokens }
  if (!calls && (!said || unified === 'error'))
    return { kind: 'empty', message: `It gave no answer (${raw ?? unified}).` }
  return {
    content,
    contextTokens,
    ...(malformed.size > 0 && { malformed: Object.fromEntries(malformed) }),
    ...(truncated && { truncated }),
  }
}

/** Providers refuse blank text, but reasoning that has a signature and no text must still go back. */
const matters = ({ type, text, providerOptions }: Prose) => /\S/.test(text) || (type === 'reasoning' && providerOptions)

function argumentsOf({ input: json }: RawCall, truncated: boolean): { input: object; problem?: string } {
  try {
    const input: unknown = JSON.parse(json.trim() || (truncated ? '' : '{}')) ?? {}
    if (typeof input === 'object' && input && !Array.isArray(input)) return { input }
    return { input: {}, problem: 'The arguments must be a JSON object.' }
  } catch {
    const problem = truncated
      ? 'The output limit cut the arguments off. Do the work in smaller calls.'
      : 'The arguments are not valid JSON.'
    return { input: {}, problem }
  }
}

/** Some servers give no ids, and some number the calls of every reply from zero. */
function freeId(given: string, { messages }: ModelRequest, content: ReplyPart[]): string {
  let id = given
  const has = (part: ReplyPart) => part.type === 'tool-call' && part.toolCallId === id
  const taken = () => content.some(has) || messages.some((each) => each.role === 'assistant' && each.content.some(has))
  for (let n = content.length; !id || taken(); n++) id = `call_${messages.length}_${n}`
  return id
}
