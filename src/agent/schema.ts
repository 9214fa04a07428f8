import type { OutputUnit, Schema } from '@cfworker/json-schema'
import { BatonError, messageOf } from '../kernel/errors.ts'
import type { Json, JsonSchema } from '../kernel/values.ts'

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']
const MOST_ERRORS = 8

/** Refuses a schema that no answer could be checked against, before a model is paid to try. */
export async function checkSchema(schema: JsonSchema): Promise<void> {
  const { dereference } = await import('@cfworker/json-schema')
  try {
    if (typeof schema !== 'object' || Array.isArray(schema)) throw new Error('it must be an object')
    const parts = dereference(structuredClone(schema) as Schema)
    for (const part of Object.values(parts)) {
      if (typeof part === 'boolean') continue
      const type = [part.type ?? []].flat().find((each) => typeof each === 'string' && !TYPES.includes(each))
      if (type) throw new Error(`"${type}" is not one of the types ${TYPES.join(', ')}`)
      if (part.$ref && !(String(part.__absolute_ref__) in parts)) throw new Error(`${part.$ref} leads nowhere`)
      if (part.required !== undefined && !Array.isArray(part.required)) throw new Error('`required` must list names')
      if (typeof part.pattern === 'string') new RegExp(part.pattern, 'u')
    }
  } catch (error) {
    throw new BatonError('invalid', `The schema is not valid JSON Schema: ${messageOf(error)}.`)
  }
}

/** What is wrong with a value, if anything, in words that a model or a person can act on. */
export async function mismatch(schema: JsonSchema, value: Json): Promise<string | undefined> {
  const { Validator } = await import('@cfworker/json-schema')
  const { valid, errors } = new Validator(structuredClone(schema) as Schema, '2019-09', false).validate(value)
  if (valid) return undefined
  const say = ({ instanceLocation, keyword, error }: OutputUnit) =>
    `${instanceLocation.replace('#', 'result')}: ${keyword === 'false' ? 'No such property is allowed.' : error}`
  return causes(errors).slice(0, MOST_ERRORS).map(say).join(' ')
}

/** The validator also reports every ancestor of an error, and calls an invalid property an additional one. */
function causes(errors: OutputUnit[]): OutputUnit[] {
  const own = errors.filter(({ keyword }) => !/^(properties|additionalProperties|items|\$ref|allOf)$/.test(keyword))
  const invalid = own.filter(({ keyword }) => keyword !== 'false').map(({ instanceLocation }) => `${instanceLocation}/`)
  return own.filter(
    ({ keyword, instanceLocation }) =>
      keyword !== 'false' || !invalid.some((at) => at.startsWith(`${instanceLocation}/`)),
  )
}
