import { isJsonObject, type Json, type JsonSchema } from '../kernel/values.ts'
import type { Conversation } from './dialect.ts'

/** What every provider refuses. */
export function* commonObjections({ messages, tools }: Conversation): Iterable<string> {
  if (!messages.length) yield 'At least one message is required.'
  const names = new Set<string>()
  for (const { name } of tools) {
    if (names.has(name)) yield `Two tools are named ${name}.`
    names.add(name)
  }

  const ids = new Set<string>()
  const open = new Set<string>()
  const unanswered = () => `The results of these calls must come straight after them: ${[...open].join(', ')}.`
  for (const { role, calls, callId = '' } of messages) {
    if (role !== 'tool' && open.size) yield unanswered()
    if (role === 'tool' && !open.delete(callId)) yield `The tool result "${callId}" answers no call of the last reply.`
    for (const { id, input } of calls) {
      if (!id) yield 'A tool call has no id.'
      if (ids.has(id)) yield `Two tool calls have the id ${id}.`
      if (input === undefined) yield `The arguments of the call ${id} are not valid.`
      ids.add(id)
      open.add(id)
    }
  }
  if (open.size) yield unanswered()
}

/** The arguments of a call; undefined unless they are a JSON object. */
export function parseArguments(json: string): JsonSchema | undefined {
  try {
    const value: unknown = JSON.parse(json)
    return isJsonObject(value) ? value : undefined
  } catch {
    return undefined
  }
}

/** A schema and all the schemas in it. */
export function* subschemas(schema: Json | undefined): Iterable<JsonSchema> {
  if (Array.isArray(schema)) for (const each of schema) yield* subschemas(each)
  if (!isJsonObject(schema)) return
  yield schema
  for (const key of ['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf', 'not'])
    yield* subschemas(schema[key])
  for (const key of ['properties', '$defs', 'definitions']) yield* subschemas(Object.values(schema[key] ?? {}))
}

/** The demands that OpenAI and Anthropic both make of a tool. `banned` are keywords that its root may not have. */
export function* toolObjections(name: string, schema: JsonSchema, banned: string[]): Iterable<string> {
  if (!/^[\w-]{1,128}$/.test(name)) yield `The tool name "${name}" may have only letters, digits, _ and -.`
  if (schema.type !== 'object') yield `The schema of ${name} must have the type "object".`
  for (const key of banned) if (key in schema) yield `The schema of ${name} may not have ${key} at its top level.`
  for (const each of subschemas(schema))
    if (each.required !== undefined && !Array.isArray(each.required))
      yield `In the schema of ${name}, required must be an array.`
}
