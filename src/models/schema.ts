// Providers refuse parts of JSON Schema that people write every day. What is sent is only a guide for the model, since
// Baton validates against the original, so it may be looser but never stricter.

import type { LanguageModelV4FunctionTool } from '@ai-sdk/provider'
import { isJsonObject, type Json, type JsonSchema } from '../kernel/values.ts'
import { oncePerObject } from '../util/once.ts'
import type { ToolSpec } from './types.ts'

const NESTED = ['items', 'prefixItems', 'additionalProperties', 'contains', 'anyOf', 'oneOf', 'allOf', 'not']
const NAMED = ['properties', 'patternProperties', '$defs', 'definitions']
/** OpenAI refuses these at the root, and Anthropic the first three. */
const NOT_AT_ROOT = ['anyOf', 'oneOf', 'allOf', 'enum', 'const', 'not']
/** Anthropic's rule for the names of a tool's parameters. */
const PARAMETER = /^[\w.-]{1,64}$/

const portable = oncePerObject((schema: JsonSchema) => plainRoot(mend(schema)))

export function functionTool({ name, description, inputSchema }: ToolSpec): LanguageModelV4FunctionTool {
  return { type: 'function', name, description, inputSchema: portable(inputSchema) }
}

const objectOr = (value: Json | undefined): JsonSchema => (isJsonObject(value) ? value : {})

function mendAny(value: Json | undefined): Json {
  if (Array.isArray(value)) return value.map(mendAny)
  return isJsonObject(value) ? mend(value) : (value ?? {})
}

function mend({ $schema, propertyNames, ...schema }: JsonSchema): JsonSchema {
  for (const key of NESTED) if (key in schema) schema[key] = mendAny(schema[key])
  for (const key of NAMED)
    if (isJsonObject(schema[key]))
      schema[key] = Object.fromEntries(Object.entries(schema[key]).map(([name, each]) => [name, mendAny(each)]))

  // Forms of the early drafts, which Anthropic refuses.
  if (!Array.isArray(schema.required)) delete schema.required
  for (const key of ['exclusiveMinimum', 'exclusiveMaximum']) if (typeof schema[key] === 'boolean') delete schema[key]
  if (Array.isArray(schema.items)) Object.assign(schema, { prefixItems: schema.items, items: {} })

  const type = schema.type ?? impliedType(schema)
  if (type) schema.type = type
  if ([type].flat().includes('array')) schema.items ??= {}
  return schema
}

function impliedType(schema: JsonSchema): string | undefined {
  if (schema.properties) return 'object'
  if (schema.items) return 'array'
  const values = 'const' in schema ? [schema.const] : Array.isArray(schema.enum) ? schema.enum : []
  const [type, other] = new Set(values.map((value) => typeof value))
  return other || type === 'object' ? undefined : type
}

/** Moves the keywords and parameter names that providers refuse at the root into the root's description. */
function plainRoot(schema: JsonSchema): JsonSchema {
  const moved: JsonSchema = {}
  const root: JsonSchema = { type: 'object', properties: {} }
  for (const [key, value] of Object.entries(schema)) (NOT_AT_ROOT.includes(key) ? moved : root)[key] = value

  const own = Object.entries(objectOr(root.properties))
  const odd = own.filter(([name]) => !PARAMETER.test(name))
  if (odd.length) moved.properties = Object.fromEntries(odd)
  if (!Object.keys(moved).length) return root

  // Models that are held to a schema write only the properties that it lists, so those of every branch are listed.
  const choices = new Map<string, Json[]>()
  for (const branch of [moved.anyOf, moved.oneOf, moved.allOf].flat())
    for (const [name, each = {}] of Object.entries(objectOr(objectOr(branch).properties)))
      choices.set(name, [...(choices.get(name) ?? []), each])
  const lifted = [...choices].map(([name, anyOf]) => [name, anyOf.length > 1 ? { anyOf } : anyOf[0]] as const)
  const { additionalProperties, ...open } = root
  return {
    ...open,
    properties: Object.fromEntries([...lifted, ...own].filter(([name]) => PARAMETER.test(name))),
    description: `${root.description ?? ''} The arguments must also match: ${JSON.stringify(moved)}`.trim(),
  }
}
