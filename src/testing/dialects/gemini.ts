import { isJsonObject, type JsonSchema } from '../../kernel/values.ts'
import { type Dialect, type Message, message, result, type Turn, textOf } from '../dialect.ts'
import { parseArguments, subschemas } from '../rules.ts'
import { data, sign } from '../wire.ts'

interface Part {
  text?: string
  thought?: boolean
  thoughtSignature?: string
  functionCall?: { id?: string; name: string; args?: unknown }
  functionResponse?: { name: string; response: { content?: unknown } }
}

interface Body {
  systemInstruction?: { parts: Part[] }
  contents: { role?: 'user' | 'model'; parts: Part[] }[]
  tools?: { functionDeclarations?: { name: string; parameters?: JsonSchema; parametersJsonSchema?: JsonSchema }[] }[]
}

const FINISH = { stop: 'STOP', 'tool-calls': 'STOP', length: 'MAX_TOKENS', refusal: 'SAFETY' }
const STATUSES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
}

/** `parameters` takes this subset of OpenAPI; `parametersJsonSchema` takes JSON Schema. */
const OPENAPI_KEYWORDS = new Set(
  `type format title description nullable enum items minItems maxItems properties required minProperties maxProperties
   minLength maxLength pattern example anyOf propertyOrdering default minimum maximum`.split(/\s+/),
)
const SIGNATURE = sign('thoughts')
/** The documented stand-in for a call that another model made. */
const NO_SIGNATURE = 'skip_thought_signature_validator'

const declarationsOf = ({ tools = [] }: Body) => tools.flatMap((tool) => tool.functionDeclarations ?? [])

/** Calls need no ids here, so a result is paired with its call by position. */
function messagesOf({ role, parts }: Body['contents'][number], turn: number): Message[] {
  let position = 0
  return parts.map(({ text = '', thought, functionCall: call, functionResponse }) => {
    if (functionResponse) {
      const { content = functionResponse.response } = functionResponse.response
      return result(`${turn - 1}.${position++}`, typeof content === 'string' ? content : JSON.stringify(content))
    }
    if (!call) return message(role === 'model' ? 'assistant' : 'user', thought ? '' : text)
    const { name, args = {} } = call
    return message('assistant', '', [
      { id: `${turn}.${position++}`, name, input: isJsonObject(args) ? args : undefined },
    ])
  })
}

function* schemaObjections(name: string, root: JsonSchema | undefined): Iterable<string> {
  for (const schema of subschemas(root)) {
    for (const key of Object.keys(schema)) if (!OPENAPI_KEYWORDS.has(key)) yield `Unknown name "${key}" in ${name}.`
    if (Array.isArray(schema.type)) yield `In ${name}, a type may not be a list.`
    if (schema.type === 'array' && !schema.items) yield `In ${name}, an array has no items.`
    if (schema.enum && (schema.type !== 'string' || [schema.enum].flat().some((value) => typeof value !== 'string')))
      yield `In ${name}, enum is allowed only for the string type.`
  }
}

const partsOf = ({ reasoning, text, calls, split }: Turn): Part[] => [
  ...split(reasoning).map((text) => ({ text, thought: true })),
  ...split(text).map((text) => ({ text })),
  ...calls.map(({ id, name, json }, index) => ({
    functionCall: { id, name, args: parseArguments(json) ?? {} },
    thoughtSignature: index ? undefined : SIGNATURE,
  })),
]

const responseOf = ({ id, model, finish, usage }: Turn, parts: Part[], last: boolean) => ({
  responseId: id,
  modelVersion: model,
  candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: last ? FINISH[finish] : undefined }],
  ...(last &&
    usage && {
      usageMetadata: {
        promptTokenCount: usage.inputTokens,
        cachedContentTokenCount: usage.cachedInputTokens,
        candidatesTokenCount: usage.outputTokens,
        totalTokenCount: usage.inputTokens + usage.outputTokens,
      },
    }),
})

export const gemini: Dialect<Body> = {
  name: 'gemini',
  path: /:(streamG|g)enerateContent$/,
  error: (code, message, status) => ({ error: { code, message, status: status ?? STATUSES[code] ?? 'INTERNAL' } }),
  tooLong: (tokens, limit) => ({
    message: `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${limit}).`,
  }),

  read: (body) => ({
    system: textOf(body.systemInstruction?.parts),
    messages: body.contents.flatMap(messagesOf),
    tools: declarationsOf(body).map((each) => ({
      name: each.name,
      schema: each.parametersJsonSchema ?? each.parameters,
    })),
  }),

  *objections(body, model) {
    for (const { name, parameters } of declarationsOf(body)) {
      if (!/^[a-z_][\w.:-]{0,127}$/i.test(name)) yield `The function name "${name}" is not valid.`
      yield* schemaObjections(name, parameters)
    }
    for (const { parts } of body.contents) {
      if (!parts.length) yield 'contents.parts may not be empty.'
      if (parts.some((part) => part.text === '' && !part.thoughtSignature)) yield 'A text part is empty.'
      const { functionCall, thoughtSignature } = parts.find((part) => part.functionCall) ?? {}
      if (!functionCall || thoughtSignature === NO_SIGNATURE) continue
      if (thoughtSignature ? thoughtSignature !== SIGNATURE : /gemini-[3-9]/.test(model))
        yield `The call of ${functionCall.name} lacks its thought_signature.`
    }
  },

  stream: (turn) => ({
    events: partsOf(turn).map((part) => data(responseOf(turn, [part], false))),
    closing: [data(responseOf(turn, [{ text: '' }], true))],
  }),

  whole: (turn) => responseOf(turn, partsOf(turn), true),
}
