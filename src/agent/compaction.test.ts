import { expect, test } from 'vitest'
import { crashSweep } from '../../test/crash.ts'
import { occurrences, world } from '../../test/world.ts'
import { httpError, toolCall } from '../testing/index.ts'

const TASK = 'Do <the task>, exactly.'
const files = { big: `${'word '.repeat(100)}\n`.repeat(16) }
const READ = toolCall('read', { path: 'big' })
const isSummary = (q) => !q.tools.length
const TOO_LONG = httpError(400, { message: 'prompt is too long: 9000 tokens > 8000 maximum' })

/** Talks at length until it has been summarised, which pruning results cannot help with. */
const rambling = (q) => {
  if (isSummary(q)) return '<the notes>'
  return q.transcript.includes('<the notes>') ? 'done' : { text: 'and so on '.repeat(800), calls: [READ] }
}

test('near its window an agent’s old results are cut short, and the latest stay whole', async () => {
  const w = await world((q) => (q.step < 8 ? READ : 'done'), files)
  expect((await w.run(TASK, { contextWindow: 10_000 })).result).toBe('done')
  expect(w.model.requests.filter(isSummary)).toEqual([])
  const last = w.model.requests.at(-1)
  expect(last.transcript).toMatch(/was removed to save space/)
  expect(occurrences(last.latest, 'word')).toBe(1600)
  expect(last.transcript.length).toBeLessThan(40_000)
})

test.each(['anthropic', 'openai'])(
  'a summary keeps the task word for word and parts no call from its result on %s',
  async (provider) => {
    const w = await world(rambling, files)
    const { result, usage } = await w.run(TASK, { contextWindow: 10_000, model: `${provider}/scripted` })
    expect([result, w.model.refusals, w.model.requests.filter(isSummary).length]).toEqual(['done', [], 1])
    expect(occurrences(w.model.requests.at(-1).transcript, TASK)).toBe(1)
    expect(usage).toMatchObject(w.model.usage)
  },
)

test('a summary also keeps what a person has said since, word for word', async () => {
  const w = await world(async (q) => {
    if (w.model.requests.length === 1) await w.baton.send('r', 'Leave <the docs> alone.')
    return rambling(q)
  }, files)
  await w.run(TASK, { id: 'r', contextWindow: 10_000 })
  const [summary] = w.model.requests.at(-1).messages.filter(({ text }) => text.includes('<the notes>'))
  expect(summary.text).toContain(`${TASK}\n\nLeave <the docs> alone.`)
})

test('a crash while compacting pays for no summary twice', async () => {
  const start = (baton, options) => baton.run(TASK, { ...options, contextWindow: 10_000 })
  expect((await crashSweep({ script: rambling, files, start })).result).toBe('done')
})

test('a context-length error compacts and retries, once', async () => {
  const w = await world((q) => (q.step < 3 ? READ : q.bytes > 25_000 ? TOO_LONG : 'done'), files)
  expect((await w.run(TASK)).result).toBe('done')

  w.model.script = () => TOO_LONG
  const asked = w.model.requests.length
  expect((await w.run(TASK)).reason.code).toBe('context-length')
  expect(w.model.requests.length - asked).toBe(2)
})
