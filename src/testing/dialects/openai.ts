// What Chat Completions and Responses have in common.
import type { JsonSchema } from '../../kernel/values.ts'
import { subschemas, toolObjections } from '../rules.ts'

export interface FunctionTool {
  name: string
  parameters?: JsonSchema
  strict?: boolean | null
}

export function* functionObjections({ name, parameters, strict }: FunctionTool): Iterable<string> {
  if (!parameters) return
  yield* toolObjections(name, parameters, ['anyOf', 'oneOf', 'allOf', 'enum', 'not'])
  if (parameters.properties === undefined) yield `The schema of ${name} is an object with no properties.`
  for (const schema of subschemas(parameters)) {
    if ([schema.type].flat().includes('array') && schema.items === undefined)
      yield `The schema of ${name} has an array with no items.`
    if (!strict || schema.type !== 'object') continue
    const required = [schema.required].flat()
    if (schema.additionalProperties !== false) yield `The strict schema of ${name} needs additionalProperties: false.`
    if (Object.keys(schema.properties ?? {}).some((key) => !required.includes(key)))
      yield `The strict schema of ${name} must require every property.`
  }
}

export const error = (status: number, message: string, code?: string) => ({
  error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: null, code: code ?? null },
})

export const tooLong = (tokens: number, limit: number) => ({
  message: `This model's maximum context length is ${limit} tokens, and the request has ${tokens}.`,
  code: 'context_length_exceeded',
})
