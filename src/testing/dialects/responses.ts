import { type Content, type Dialect, type Message, message, result, type Turn, textOf } from '../dialect.ts'
import { parseArguments } from '../rules.ts'
import { event, sign } from '../wire.ts'
import { error, type FunctionTool, functionObjections, tooLong } from './openai.ts'

type Item =
  | { type?: 'message'; role: 'system' | 'developer' | 'user' | 'assistant'; content: Content }
  | { type: 'function_call'; call_id: string; name: string; arguments: string }
  | { type: 'custom_tool_call'; call_id: string; name: string; input: string }
  | { type: 'function_call_output' | 'custom_tool_call_output'; call_id: string; output: Content }
  | { type: 'reasoning'; id: string; encrypted_content?: string | null }
  | { type: 'item_reference'; id: string }

interface Tool extends FunctionTool {
  type: string
  /** The members of a namespace. */
  tools?: Tool[]
}

interface Body {
  instructions?: string
  input: string | Item[]
  tools?: Tool[]
  store?: boolean
  include?: string[]
  max_output_tokens?: number
}

const itemsOf = ({ input }: Body): Item[] => (typeof input === 'string' ? [{ role: 'user', content: input }] : input)

const toolsOf = ({ tools = [] }: Body): (Tool & { namespace?: string })[] =>
  tools.flatMap((tool) => tool.tools?.map((member) => ({ ...member, namespace: tool.name })) ?? tool)

const isOfReply = (item?: Item) => item && !('output' in item) && (!('role' in item) || item.role === 'assistant')

function messagesOf(item: Item): Message[] {
  if ('output' in item) return [result(item.call_id, textOf(item.output))]
  if ('call_id' in item) {
    const input = item.type === 'function_call' ? parseArguments(item.arguments) : item.input
    return [message('assistant', '', [{ id: item.call_id, name: item.name, input }])]
  }
  if (!('role' in item) || item.role === 'system' || item.role === 'developer') return []
  return [message(item.role, textOf(item.content))]
}

/** Each item as it starts, the events that fill it, and what it has in the end. */
function outputOf({ id, reasoning, text, calls, split }: Turn, body: () => Body) {
  const output: { start: { id: string } & Record<string, unknown>; events: [string, object][]; end: object }[] = []
  const deltas = (type: string, whole: string, place?: object) =>
    split(whole).map((delta): [string, object] => [`${type}.delta`, { ...place, delta }])
  if (reasoning) {
    const part = { type: 'summary_text', text: reasoning }
    const place = { summary_index: 0 }
    const sealed = body().include?.includes('reasoning.encrypted_content')
    output.push({
      start: { type: 'reasoning', id: `rs_${id}`, summary: [] },
      events: [
        ['reasoning_summary_part.added', { ...place, part: { ...part, text: '' } }],
        ...deltas('reasoning_summary_text', reasoning, place),
        ['reasoning_summary_part.done', { ...place, part }],
      ],
      end: { summary: [part], encrypted_content: sealed ? sign(`rs_${id}`) : null },
    })
  }
  if (text)
    output.push({
      start: { type: 'message', id: `msg_${id}`, role: 'assistant', status: 'in_progress', content: [] },
      events: deltas('output_text', text, { content_index: 0 }),
      end: { status: 'completed', content: [{ type: 'output_text', text, annotations: [] }] },
    })
  for (const [index, { id: call_id = '', name, json }] of calls.entries()) {
    const tool = toolsOf(body()).find((each) => each.name === name)
    const [type, field, stream] =
      tool?.type === 'custom'
        ? ['custom_tool_call', 'input', 'custom_tool_call_input']
        : ['function_call', 'arguments', 'function_call_arguments']
    output.push({
      start: { type, id: `fc_${id}_${index}`, call_id, name, namespace: tool?.namespace, [field]: '' },
      events: deltas(stream, json),
      end: { status: 'completed', [field]: json },
    })
  }
  return output
}

const envelope = ({ id, model }: Turn) => ({ id: `resp_${id}`, object: 'response', created_at: 1, model })

function responseOf(turn: Turn, output: ReturnType<typeof outputOf>) {
  const { finish, usage } = turn
  const reason = finish === 'length' ? 'max_output_tokens' : finish === 'refusal' ? 'content_filter' : undefined
  return {
    ...envelope(turn),
    status: reason ? 'incomplete' : 'completed',
    incomplete_details: reason ? { reason } : null,
    output: output.map(({ start, end }) => ({ ...start, ...end })),
    usage: {
      input_tokens: usage?.inputTokens ?? 0,
      input_tokens_details: { cached_tokens: usage?.cachedInputTokens ?? 0 },
      output_tokens: usage?.outputTokens ?? 0,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: usage ? usage.inputTokens + usage.outputTokens : 0,
    },
  }
}

export const responses: Dialect<Body> = {
  name: 'responses',
  path: /\/responses$/,
  error,
  tooLong,

  read: (body) => ({
    system: itemsOf(body)
      .flatMap((item) => ('role' in item && /system|developer/.test(item.role) ? textOf(item.content) : []))
      .toSpliced(0, 0, ...(body.instructions ? [body.instructions] : []))
      .join('\n'),
    messages: itemsOf(body).flatMap(messagesOf),
    tools: toolsOf(body).map(({ type, name = type, parameters }) => ({ name, schema: parameters })),
  }),

  *objections(body) {
    for (const tool of toolsOf(body)) if (tool.type === 'function') yield* functionObjections(tool)
    if ((body.max_output_tokens ?? 16) < 16) yield 'max_output_tokens must be at least 16.'
    const items = itemsOf(body)
    for (const [index, item] of items.entries()) {
      if ('call_id' in item && item.call_id.length > 64) yield 'A call_id may have at most 64 characters.'
      if (item.type !== 'reasoning' && item.type !== 'item_reference') continue
      if (item.type === 'reasoning' && !isOfReply(items[index + 1]))
        yield `The reasoning item ${item.id} was provided without its required following item.`
      const sealed = item.type === 'reasoning' && item.encrypted_content
      if (!sealed && body.store === false)
        yield `The item ${item.id} is not found: nothing is kept when store is false.`
      if (sealed && item.id && sealed !== sign(item.id))
        yield `The encrypted content for item ${item.id} could not be verified.`
    }
  },

  stream(turn, body) {
    const output = outputOf(turn, body)
    const response = responseOf(turn, output)
    return {
      events: [
        event('response.created', { response: { ...envelope(turn), status: 'in_progress', output: [] } }),
        ...output.flatMap(({ start, events, end }, output_index) => [
          event('response.output_item.added', { output_index, item: start }),
          ...events.map(([type, fields]) => event(`response.${type}`, { item_id: start.id, output_index, ...fields })),
          event('response.output_item.done', { output_index, item: { ...start, ...end } }),
        ]),
      ],
      closing: [event(`response.${response.status}`, { response })],
    }
  },

  whole: (turn, body) => responseOf(turn, outputOf(turn, body)),
}
