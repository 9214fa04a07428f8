import { type Content, type Dialect, message, result, type Turn, textOf } from '../dialect.ts'
import { parseArguments } from '../rules.ts'
import { data } from '../wire.ts'
import { error, type FunctionTool, functionObjections, tooLong } from './openai.ts'

interface Body {
  messages: {
    role: 'system' | 'developer' | 'user' | 'assistant' | 'tool'
    content?: Content
    reasoning_content?: string
    tool_call_id?: string
    tool_calls?: { id: string; function: { name: string; arguments: string } }[]
  }[]
  tools?: { function: FunctionTool }[]
}

const FINISH = { stop: 'stop', 'tool-calls': 'tool_calls', length: 'length', refusal: 'content_filter' }

const usageOf = ({ usage }: Turn) =>
  usage && {
    prompt_tokens: usage.inputTokens,
    completion_tokens: usage.outputTokens,
    total_tokens: usage.inputTokens + usage.outputTokens,
    prompt_tokens_details: { cached_tokens: usage.cachedInputTokens },
  }

export const chat: Dialect<Body> = {
  name: 'chat',
  path: /\/chat\/completions$/,
  error,
  tooLong,

  read: ({ messages, tools = [] }) => ({
    system: messages
      .filter(({ role }) => role === 'system' || role === 'developer')
      .map(({ content }) => textOf(content))
      .join('\n'),
    messages: messages.flatMap(({ role, content, tool_call_id = '', tool_calls = [] }) => {
      if (role === 'system' || role === 'developer') return []
      if (role === 'tool') return result(tool_call_id, textOf(content))
      const calls = tool_calls.map(({ id, function: f }) => ({ id, name: f.name, input: parseArguments(f.arguments) }))
      return message(role, textOf(content), calls)
    }),
    tools: tools.map((tool) => ({ name: tool.function.name, schema: tool.function.parameters })),
  }),

  *objections({ messages, tools }, model) {
    for (const tool of tools ?? []) yield* functionObjections(tool.function)
    if (tools?.length === 0) yield 'tools may not be an empty array.'
    for (const { role, content, reasoning_content, tool_calls } of messages) {
      if (role === 'assistant' && !reasoning_content && model.startsWith('deepseek-v4'))
        yield 'The `reasoning_content` in the thinking mode must be passed back to the API.'
      if (tool_calls?.length === 0) yield 'tool_calls may not be an empty array.'
      if (!tool_calls && typeof content !== 'string' && !content?.length) yield 'A message has no content.'
    }
  },

  stream(turn) {
    const head = { id: `chatcmpl-${turn.id}`, object: 'chat.completion.chunk', created: 1, model: turn.model }
    const chunk = (delta: object, finish_reason: string | null = null) =>
      data({ ...head, choices: [{ index: 0, delta, finish_reason }] })
    return {
      events: [
        chunk({ role: 'assistant', content: '' }),
        ...turn.split(turn.reasoning).map((reasoning_content) => chunk({ reasoning_content })),
        ...turn.split(turn.text).map((content) => chunk({ content })),
        ...turn.calls.flatMap(({ id, name, json }, index) => [
          chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
          ...turn.split(json).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
        ]),
      ],
      closing: [
        chunk({}, FINISH[turn.finish]),
        turn.usage ? data({ ...head, choices: [], usage: usageOf(turn) }) : '',
        'data: [DONE]\n\n',
      ],
    }
  },

  whole(turn) {
    const calls = turn.calls.map(({ id, name, json }) => ({
      id,
      type: 'function',
      function: { name, arguments: json },
    }))
    const reply = { role: 'assistant', content: turn.text, ...(calls.length > 0 && { tool_calls: calls }) }
    return {
      id: `chatcmpl-${turn.id}`,
      object: 'chat.completion',
      created: 1,
      model: turn.model,
      choices: [{ index: 0, message: reply, finish_reason: FINISH[turn.finish] }],
      usage: usageOf(turn),
    }
  },
}
