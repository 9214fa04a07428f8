import { Validator } from '@cfworker/json-schema'
import { describe, expect, test } from 'vitest'
import { functionTool } from './schema.ts'
import { ask, PROTOCOLS, setUp } from './setup.cases.ts'

const kind = (name, more) => ({ properties: { kind: { const: name }, ...more }, required: ['kind'] })

/** Schemas as people write them, each with a value that it accepts. */
const WRITTEN = [
  [{}, { anything: 1 }],
  [{ properties: { level: { enum: ['low', 'high'] }, mixed: { enum: [1, 'a', null] } } }, { level: 'low', mixed: 1 }],
  [{ properties: { list: { type: 'array' }, maybe: { type: ['array', 'null'] } } }, { list: [1], maybe: null }],
  [{ properties: { pair: { type: 'array', items: [{ type: 'string' }, { type: 'number' }] } } }, { pair: ['a', 1] }],
  [{ properties: { name: { type: 'string', required: true } } }, { name: 'a' }],
  [
    { properties: { 'file name': {}, größe: {} }, additionalProperties: false },
    { 'file name': 'a', größe: 1 },
  ],
  [{ oneOf: [kind('a', { n: { type: 'number' } }), kind('b')] }, { kind: 'b' }],
  [{ propertyNames: false, not: { required: ['x'] } }, {}],
  [{ properties: { items: { $ref: '#/$defs/list' } }, $defs: { list: { type: 'array' } } }, { items: [] }],
].map(([schema, value]) => [{ type: 'object', ...schema }, value])

const toolOf = (inputSchema, n = 0) => ({ name: `tool_${n}`, description: 'A tool.', inputSchema })

describe('a schema as people write it', () => {
  test.each(PROTOCOLS)('is taken by %s', async (name) => {
    const { generate, server } = await setUp(name, [])
    const result = await generate(ask('Hi.', { tools: WRITTEN.map(([schema], n) => toolOf(schema, n)) }))
    expect([result.failure, server.requests[0].tools.length]).toEqual([undefined, WRITTEN.length])
  })

  test.each(WRITTEN)('is sent no stricter than it was, and is left unchanged: %j', (schema, value) => {
    const before = structuredClone(schema)
    const sent = structuredClone(functionTool(toolOf(schema)).inputSchema)
    expect(new Validator(sent, '2020-12').validate(value).errors).toEqual([])
    expect(schema).toEqual(before)
  })

  test('still tells the model what a root may not say', () => {
    expect(functionTool(toolOf(WRITTEN[6][0])).inputSchema).toMatchObject({
      properties: { kind: { anyOf: [{ const: 'a' }, { const: 'b' }] }, n: { type: 'number' } },
      description: expect.stringContaining('"oneOf"'),
    })
    expect(functionTool(toolOf(WRITTEN[5][0])).inputSchema.description).toContain('file name')
  })
})
