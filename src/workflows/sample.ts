import { isJsonObject, type Json, type JsonSchema } from '../kernel/values.ts'

/** Past this depth only what is required is made, so that a schema that refers to itself still has an end. */
const SHALLOW = 4
const DEEPEST = 32
const FORMATS: Record<string, string> = {
  uri: 'https://example.com/',
  email: 'someone@example.com',
  date: '2000-01-01',
  'date-time': '2000-01-01T00:00:00Z',
  uuid: '00000000-0000-4000-8000-000000000000',
}

const asSchema = (value: Json | undefined): JsonSchema => (isJsonObject(value) ? value : {})
const asList = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : [])
const asNumber = (value: Json | undefined, otherwise: number) => (typeof value === 'number' ? value : otherwise)

/** A small value of a schema's form: the first choice, `true`, one item in a list. Patterns are not followed. */
export function sampleOf(schema: JsonSchema, root = schema, depth = 0): Json {
  const inner = (part: Json | undefined) => sampleOf(asSchema(part), root, depth + 1)
  const { $ref, allOf, anyOf, oneOf, ...own } = schema
  if (depth > DEEPEST) return null
  if (typeof $ref === 'string') {
    const steps = decodeURIComponent($ref).split('/').slice(1)
    return inner(steps.reduce((at, step) => asSchema(at[step]), root))
  }
  const [given] = own.const === undefined ? [...asList(own.enum), ...asList(own.examples)] : [own.const]
  if (given !== undefined) return given
  const parts = [own, ...asList(allOf), ...asList(anyOf ?? oneOf).slice(0, 1)].map(asSchema)
  if (parts.length > 1) {
    const properties = Object.assign({}, ...parts.map((part) => part.properties))
    return inner(Object.assign({}, ...parts, Object.keys(properties).length ? { properties } : {}))
  }

  const implied = own.properties ? 'object' : own.items ? 'array' : 'string'
  switch ([own.type ?? implied].flat().find((type) => type !== 'null')) {
    case 'object': {
      const properties = asSchema(own.properties)
      const names = [...(depth < SHALLOW ? Object.keys(properties) : []), ...asList(own.required).map(String)]
      return Object.fromEntries(names.map((name) => [name, inner(properties[name])]))
    }
    case 'array': {
      const tuple = asList(own.prefixItems ?? own.items)
      const length = asNumber(own.minItems, 0) || Math.min(asNumber(own.maxItems, 1), depth < SHALLOW * 2 ? 1 : 0)
      return tuple.length ? tuple.map(inner) : Array.from({ length }, () => inner(own.items))
    }
    case 'integer':
    case 'number':
      return numberIn(own)
    case 'boolean':
      return true
    case 'string':
      return (
        FORMATS[String(own.format)] ??
        'sample'.padEnd(asNumber(own.minLength, 0), '.').slice(0, asNumber(own.maxLength, Infinity))
      )
    default:
      return null
  }
}

function numberIn({ type, minimum, maximum, exclusiveMinimum, exclusiveMaximum }: JsonSchema): number {
  const step = [type].flat().includes('integer') ? 1 : 0.001
  const least = asNumber(minimum, asNumber(exclusiveMinimum, -Infinity) + step)
  const most = asNumber(maximum, asNumber(exclusiveMaximum, Infinity) - step)
  return Math.min(Math.max(1, least), most)
}
