import { expect, test } from 'vitest'
import { world } from '../../test/world.ts'
import { httpError, toolCall } from '../testing/index.ts'

const files = { big: `${'word '.repeat(100)}\n`.repeat(16) }
const thinking = (steps) => (q) =>
  q.step < steps ? { reasoning: `Thought ${q.step}.`, calls: [toolCall('read', { path: 'big' })] } : 'done'
const BOUND = expect.stringContaining('bound to a different conversation')
const model = 'anthropic/claude-sonnet-5-5'
const sent = (request) => JSON.stringify(request.body)

test('thinking that is bound to its history does not fail an agent whose history is compacted', async () => {
  const w = await world(thinking(8), files)
  expect((await w.run('Go.', { model, contextWindow: 12_000 })).result).toBe('done')
  expect(w.model.refusals).toContainEqual(BOUND)
  expect(w.model.refusals.length).toBeLessThan(4)
})

test('nor one that resumes with a new system prompt, whose later thinking is kept', async () => {
  const w = await world(thinking(4), files)
  await w.run('Go.', { id: 'r', model, maxSteps: 2 })
  expect(w.model.refusals).toEqual([])
  w.write('AGENTS.md', 'Be brief.')
  await w.resume('r', { maxSteps: 1 })
  expect((await w.resume('r', { maxSteps: 9 })).result).toBe('done')
  expect(w.model.refusals).toEqual([BOUND])
  expect(sent(w.model.requests.at(-1)).match(/Thought \d/g)).toEqual(['Thought 2', 'Thought 3'])
})

test.each([
  ['anthropic/claude-sonnet-4-5', 'messages.1.content.0: Invalid `signature` in `thinking` block'],
  ['openai/gpt-5', 'The encrypted content gAAA could not be verified.'],
  ['google/gemini-3.5-flash', 'Corrupted thought signature.'],
])('when %s refuses earlier reasoning, the request is made without it', async (model, message) => {
  const signed = /"(signature|encrypted_content|thoughtSignature)":"(?!skip)/
  const w = await world((q) => (signed.test(sent(q)) ? httpError(400, { message }) : thinking(1)(q)), files)
  expect((await w.run('Go.', { model })).result).toBe('done')
  expect([w.model.requests.length, w.model.refusals]).toEqual([3, []])
})

test('a refusal that leaving it out does not mend fails the agent', async () => {
  const w = await world(() => httpError(400, { message: 'Corrupted thought signature.' }))
  expect([(await w.run('Go.')).status, w.model.requests.length]).toEqual(['failed', 2])
})

const MODELS = ['compat/scripted', model, 'openai/gpt-5', 'google/gemini-3.5-flash']

test.each(MODELS)('a history begun on %s can be carried on by every other provider', async (first) => {
  const w = await world(thinking(4), files)
  await w.run('Go.', { id: 'r', model: first, maxSteps: 1 })
  for (const model of MODELS.filter((each) => each !== first)) await w.resume('r', { model })
  expect((await w.resume('r', { model: first, maxSteps: 9 })).result).toBe('done')
  expect(w.model.refusals).toEqual([])
})
