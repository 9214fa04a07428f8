import { expect, test } from 'vitest'
import { until, world } from '../../test/world.ts'
import { toolCall } from '../testing/index.ts'
import { mismatch } from './schema.ts'

const COUNT = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'], additionalProperties: false }
const submit = (input) => toolCall('submit_result', input)

test('a wrong or missing result is corrected, and a valid one ends the turn', async () => {
  const w = await world((q) => [submit({ n: 'x' }), 'It is three.', submit({}), submit({ n: 3 })][q.step])
  expect((await w.run('Count.', { schema: COUNT })).result).toEqual({ n: 3 })
  expect(w.model.requests).toHaveLength(4)
})

test('after three corrections the agent fails, keeping its text and the last error', async () => {
  const w = await world(() => ({ text: 'About three.', calls: [submit({ n: 2.5 })] }))
  const { status, result, reason } = await w.run('Count.', { schema: COUNT })
  expect([status, result, reason.message]).toEqual(['failed', 'About three.', expect.stringContaining('result/n')])
  expect(w.model.requests).toHaveLength(4)
})

test('a schema binds one input, and not a follow-up', async () => {
  const w = await world((q) => (q.schema ? submit({ n: 1 }) : 'In words.'))
  await w.run('Count.', { id: 'r', schema: COUNT })
  await w.baton.send('r', 'Why?')
  expect((await w.resume('r')).result).toBe('In words.')
})

test('a follow-up that comes while the result is still owed does not lift the schema', async () => {
  const asked = () => w.model.requests.some(({ latest }) => latest === 'How far are you?')
  const w = await world(async ({ prompt, step, schema }) => {
    if (prompt === 'Child.') return until(asked).then(() => 'one')
    if (step === 0) return toolCall('subagent', { prompt: 'Child.', background: true })
    if (step === 1) await w.baton.send('r', 'How far are you?', { nextTurn: true })
    return step > 1 && schema ? submit({ n: 1 }) : 'Waiting.'
  })
  expect((await w.run('Count.', { id: 'r', schema: COUNT })).result).toEqual({ n: 1 })
})

const AS_WRITTEN = [
  [{ enum: ['yes', 'no'] }, { value: 'yes' }, 'yes'],
  [{ type: 'array', items: { $ref: '#/$defs/n' }, $defs: { n: { type: 'integer' } } }, { value: [1] }, [1]],
  [{ properties: { a: { enum: [1, 2] } } }, { a: 2 }, { a: 2 }],
  [{ type: 'object' }, { any: 'thing' }, { any: 'thing' }],
  [{ anyOf: [COUNT, { type: 'null' }] }, { value: null }, null],
]

test.each(['compat', 'anthropic', 'openai', 'google'])('schemas as people write them work on %s', async (provider) => {
  const w = await world()
  for (const [schema, input, result] of AS_WRITTEN) {
    w.model.script = () => submit(input)
    expect(await w.run('Go.', { schema, model: `${provider}/scripted` })).toMatchObject({ status: 'completed', result })
  }
})

test.each([[{ type: 'text' }], [{ $ref: '#/nowhere' }], [{ pattern: '(' }], [{ required: 'n' }], [[]]])(
  'a schema that nothing could be checked against is refused before a run exists: %j',
  async (schema) => {
    const w = await world()
    await expect(w.baton.run('Go.', { schema })).rejects.toThrow(/not valid JSON Schema/)
    expect(await w.baton.list()).toEqual([])
  },
)

test('an invalid property is not called an additional one', async () => {
  expect(await mismatch(COUNT, { n: 'x', extra: 1 })).toBe(
    'result/n: Instance type "string" is invalid. Expected "integer". result/extra: No such property is allowed.',
  )
})

test('the answer of a library user’s provider is held to the schema too', async () => {
  const w = await world()
  const turn = async () => ({ status: 'completed', value: { count: 'many' } })
  const baton = w.open({ providers: [{ name: 'own', capabilities: { schema: true }, turn }] })
  const schema = { type: 'object', properties: { count: { type: 'integer' } } }
  const { status, reason } = await (await baton.run('Count.', { agent: 'own', schema })).result
  expect([status, reason.code]).toEqual(['failed', 'schema'])
})
