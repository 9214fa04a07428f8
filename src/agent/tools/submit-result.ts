import { BatonError } from '../../kernel/errors.ts'
import type { Json, JsonSchema } from '../../kernel/values.ts'
import { mismatch } from '../schema.ts'
import type { Tool } from '../tool.ts'

export const SUBMIT_RESULT = 'submit_result'

/** Providers take only a plain object as a tool's input, so any other schema becomes the property `value` of one. */
const isPlainObject = (schema: JsonSchema) =>
  (schema.type ?? (schema.properties && 'object')) === 'object' &&
  !['anyOf', 'oneOf', 'allOf', 'enum', 'not', '$ref'].some((keyword) => keyword in schema)

/** The result that a call of `submit_result` holds. */
export const submitted = (schema: JsonSchema, input: Record<string, Json>): Json =>
  isPlainObject(schema) ? input : (input.value ?? null)

export function submitResult(schema: JsonSchema): Tool {
  const { $schema: _, $defs, definitions, ...value } = schema
  const shape = isPlainObject(schema) ? value : { properties: { value }, required: ['value'] }
  return {
    name: SUBMIT_RESULT,
    description: 'Give your final result, once the work is done. This ends your turn, and only this is passed on.',
    inputSchema: { type: 'object', ...shape, ...($defs && { $defs }), ...(definitions && { definitions }) },
    effect: 'read',
    async run(input) {
      const wrong = await mismatch(schema, submitted(schema, input))
      if (wrong) throw new BatonError('invalid', `${wrong} Call ${SUBMIT_RESULT} again with the whole result.`)
      return { text: 'Accepted.', endsTurn: true }
    },
  }
}
