import { isJsonObject, type JsonSchema } from '../../kernel/values.ts'
import { type Content, type Dialect, type Message, message, result, type Turn, textOf } from '../dialect.ts'
import { parseArguments, subschemas, toolObjections } from '../rules.ts'
import { event, sign } from '../wire.ts'

type Marked = { cache_control?: object }
type Block = Marked &
  (
    | { type: 'text'; text: string }
    | { type: 'thinking'; thinking: string; signature?: string }
    | { type: 'tool_use'; id: string; name: string; input: unknown }
    | { type: 'tool_result'; tool_use_id: string; content?: Content; is_error?: boolean }
  )

interface Body extends Marked {
  model: string
  max_tokens?: number
  thinking?: { budget_tokens?: number; block_binding?: { prefix_mismatch_behavior?: string } }
  system?: string | Block[]
  messages: { role: 'user' | 'assistant' | 'system'; content: string | Block[] }[]
  tools?: (Marked & { name: string; input_schema?: JsonSchema })[]
}

const FINISH = { stop: 'end_turn', 'tool-calls': 'tool_use', length: 'max_tokens', refusal: 'refusal' }
const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
}

/** These models' thinking is bound to all that came before it. */
const BINDS = /claude-(opus-5-[56]|sonnet-5-[56]|fable-5-[12])/

const blocksOf = (content: string | Block[] = []): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content

function messagesOf(role: 'user' | 'assistant', block: Block): Message[] {
  if (block.type === 'text') return [message(role, block.text)]
  if (block.type === 'tool_result') return [result(block.tool_use_id, textOf(block.content))]
  if (block.type !== 'tool_use') return [message(role, '')]
  return [
    message(role, '', [{ id: block.id, name: block.name, input: isJsonObject(block.input) ? block.input : undefined }]),
  ]
}

function* schemaObjections(name: string, root: JsonSchema): Iterable<string> {
  yield* toolObjections(name, root, ['anyOf', 'oneOf', 'allOf'])
  for (const key of Object.keys(root.properties ?? {}))
    if (!/^[\w.-]{1,64}$/.test(key)) yield `In ${name}, "${key}" is not a valid parameter name.`
  for (const { items, exclusiveMinimum, exclusiveMaximum } of subschemas(root))
    if (Array.isArray(items) || exclusiveMinimum === true || exclusiveMaximum === true)
      yield `The schema of ${name} is not of the draft 2020-12.`
}

/** What a signature ends with, for thinking that follows the first `count` messages. */
function bindingOf({ model, system, tools, messages }: Body, count = messages.length): string {
  if (!BINDS.test(model)) return ''
  const before = [blocksOf(system), tools, messages.slice(0, count).map(({ content }) => blocksOf(content))]
  return `.${sign(JSON.stringify(before, (key, value) => (key === 'cache_control' ? undefined : value)))}`
}

function* bindingObjections(body: Body): Iterable<string> {
  if (body.thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block') return
  for (const [index, { content }] of body.messages.entries())
    for (const block of blocksOf(content))
      if (block.type === 'thinking' && !block.signature?.endsWith(bindingOf(body, index)))
        yield `messages.${index}: The block is bound to a different conversation.`
}

function* blockObjections(block: Block): Iterable<string> {
  if (block.type === 'text' && !block.text.trim()) yield 'A text block must have more than white space.'
  if (block.type === 'tool_use' && !/^[\w-]+$/.test(block.id)) yield `The id "${block.id}" has a forbidden character.`
  if (block.type === 'tool_result' && block.is_error && !block.content?.length) yield 'An error result is empty.'
  if (block.type !== 'thinking') return
  if (!block.signature?.startsWith(sign(block.thinking))) yield 'Invalid `signature` in `thinking` block.'
  if (block.cache_control) yield 'A thinking block may not have cache_control.'
}

/** Each block as it starts, the deltas that fill it, and the whole. */
function contentOf({ reasoning, text, calls, split }: Turn, body: () => Body) {
  const signature = reasoning && sign(reasoning) + bindingOf(body())
  const thought = {
    start: { type: 'thinking', thinking: '', signature: '' },
    deltas: [
      ...split(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking })),
      { type: 'signature_delta', signature },
    ],
    whole: { thinking: reasoning, signature },
  }
  const said = {
    start: { type: 'text', text: '' },
    deltas: split(text).map((text) => ({ type: 'text_delta', text })),
    whole: { text },
  }
  const used = calls.map(({ id = '', name, json }) => ({
    start: { type: 'tool_use', id, name, input: {} },
    deltas: split(json).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    whole: { input: parseArguments(json) ?? {} },
  }))
  return [...(reasoning ? [thought] : []), ...(text ? [said] : []), ...used]
}

/** The protocol requires usage, so none is given as zeros. */
const envelope = ({ id, model, usage }: Turn) => ({
  id: `msg_${id}`,
  type: 'message',
  role: 'assistant',
  model,
  stop_sequence: null,
  usage: {
    input_tokens: usage ? usage.inputTokens - usage.cachedInputTokens : 0,
    cache_read_input_tokens: usage?.cachedInputTokens ?? 0,
    cache_creation_input_tokens: 0,
    output_tokens: usage?.outputTokens ?? 0,
  },
})

export const anthropic: Dialect<Body> = {
  name: 'anthropic',
  path: /\/messages$/,
  error: (status, message, code) => ({
    type: 'error',
    error: { type: code ?? ERROR_TYPES[status] ?? 'api_error', message },
  }),
  tooLong: (tokens, limit) => ({ message: `prompt is too long: ${tokens} tokens > ${limit} maximum` }),

  read: ({ system, messages, tools = [] }) => ({
    system: [system, ...messages.filter(({ role }) => role === 'system').map(({ content }) => content)]
      .flatMap(blocksOf)
      .flatMap((block) => (block.type === 'text' ? block.text : []))
      .join('\n'),
    messages: messages.flatMap(({ role, content }) =>
      role === 'system' ? [] : blocksOf(content).flatMap((block) => messagesOf(role, block)),
    ),
    tools: tools.map(({ name, input_schema }) => ({ name, schema: input_schema })),
  }),

  *objections(body) {
    const { max_tokens = 0, thinking, system, messages, tools = [] } = body
    const budget = thinking?.budget_tokens
    if (max_tokens < 1) yield 'max_tokens is required.'
    if (budget !== undefined && (budget < 1024 || budget >= max_tokens))
      yield 'thinking.budget_tokens must be at least 1024, and less than max_tokens.'
    for (const { name, input_schema } of tools) if (input_schema) yield* schemaObjections(name, input_schema)
    if (messages.at(-1)?.role === 'assistant') yield 'The conversation must end with a user message.'
    for (const { content } of messages) {
      if (!content.length) yield 'A message has no content.'
      if (blocksOf(content).at(-1)?.type === 'thinking')
        yield 'The final block in an assistant message cannot be `thinking`.'
    }

    const blocks = [...blocksOf(system), ...messages.flatMap(({ content }) => blocksOf(content))]
    for (const block of blocks) yield* blockObjections(block)
    yield* bindingObjections(body)
    if (/(?<!\\)(?:\\\\)*\\ud[89a-f]/.test(JSON.stringify(blocks))) yield 'The text has half of a surrogate pair.'
    const markers = [body, ...tools, ...blocks].filter((each) => each.cache_control).length
    if (markers > 4) yield `At most 4 blocks may have cache_control, and ${markers} do.`
  },

  stream(turn, body) {
    const start = envelope(turn)
    const { output_tokens } = start.usage
    const usage = { ...start.usage, output_tokens: Math.min(1, output_tokens) }
    return {
      events: [
        event('message_start', { message: { ...start, content: [], stop_reason: null, usage } }),
        ...contentOf(turn, body).flatMap(({ start, deltas }, index) => [
          event('content_block_start', { index, content_block: start }),
          ...deltas.map((delta) => event('content_block_delta', { index, delta })),
          event('content_block_stop', { index }),
        ]),
      ],
      closing: [
        event('message_delta', {
          delta: { stop_reason: FINISH[turn.finish], stop_sequence: null },
          usage: { output_tokens },
        }),
        event('message_stop'),
      ],
    }
  },

  whole: (turn, body) => ({
    ...envelope(turn),
    content: contentOf(turn, body).map(({ start, whole }) => ({ ...start, ...whole })),
    stop_reason: FINISH[turn.finish],
  }),
}
