import { createAnthropic } from '@ai-sdk/anthropic'
import { createGoogleGenerativeAI } from '@ai-sdk/google'
import { createOpenAI } from '@ai-sdk/openai'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { toolCall } from '../../testing/index.ts'
import { createFetch } from '../http.ts'
import { answered, ask, createPayer, KEY, modelsOf, PROTOCOLS, READ, setUp, user } from '../setup.cases.ts'

const FACTORIES = {
  compat: createOpenAICompatible,
  anthropic: createAnthropic,
  openai: createOpenAI,
  google: createGoogleGenerativeAI,
}
const LISTS = '"messages":[ "input":[ "contents":['
const LOOKALIKE = { ...READ, inputSchema: { type: 'object', default: { messages: [1], input: [1], contents: [1] } } }
const REPLIES = [
  { text: `é🌍\n${LISTS} ` },
  { reasoning: 'Hmm.', calls: [toolCall('read', { path: 'a' }), toolCall('read', { input: [] })] },
  { text: 'Reading. ', calls: [toolCall('read', {}, 'functions.read:0')] },
]

const changes = fc.array(
  fc.record({
    replies: fc.array(fc.constantFrom(...REPLIES), { maxLength: 12, size: 'max' }),
    notes: fc.nat(2),
    rewrite: fc.nat(40),
    system: fc.constantFrom('', 'Be brief.', LISTS),
  }),
  { minLength: 4, maxLength: 5 },
)

test.each([...PROTOCOLS, 'google/gemma-3-27b-it'])(
  'however a long history is grown, forked and rewritten, %s gets what the SDK alone would send',
  async (name) => {
    let next
    const { generate, server } = await setUp(name, () => next)
    const [provider, id] = name.split('/')
    const fetch = await createFetch(server.url, {}, 60_000)
    const object = FACTORIES[provider]({ name: provider, baseURL: server.url, apiKey: KEY, includeUsage: true, fetch })(
      id,
    )
    const plain = await modelsOf({ object }).get()
    const sent = () =>
      server.requests
        .splice(0)
        .map(({ raw, path, headers }) => {
          const { 'user-agent': _, ...rest } = headers
          return [path, rest, `${raw}`]
        })
        .sort((a, b) => a[2].length - b[2].length)

    const property = fc.asyncProperty(changes, async (changes) => {
      let request = ask('Start.', { tools: [LOOKALIKE] })
      let fork = request
      for (const { replies, notes, rewrite, system } of changes) {
        for (next of replies) request = answered(request, (await generate(request)).reply)
        const kept = request.messages.map((each, n) => (n === rewrite && each.role === 'user' ? user('Pruned.') : each))
        request = { ...request, system, messages: [...kept, ...Array(notes).fill(user('Half of \ud83c'))] }
        sent()
        await Promise.all([request, fork].map((each) => generate(each)))
        const ours = sent()
        await Promise.all([request, fork].map((each) => plain.generate(each, createPayer())))
        expect(ours).toEqual(sent())
        fork = { ...request, messages: [...request.messages, user('You are a fork.')] }
      }
    })
    await fc.assert(property, { seed: 1, numRuns: 4 })
    expect(server.refusals).toEqual([])
  },
)

test('replies that follow one another stay one message, wherever a block ends', async () => {
  const { generate, server } = await setUp(PROTOCOLS[1], [])
  const reply = () => ({ ...user('So.'), role: 'assistant' })
  const steps = Array.from({ length: 20 }, () => [reply(), reply(), reply(), user('Go on.')])
  await generate(ask('Start.', { messages: [user('Start.'), ...steps.flat()] }))
  expect(server.requests[0].body.messages).toHaveLength(41)
})

test.each(PROTOCOLS)('the old steps of a long history are not converted again for %s', async (name) => {
  const { generate } = await setUp(name, () => toolCall('read'))
  let reads = 0
  const part = {
    type: 'text',
    get text() {
      return ++reads && 'Go on.'
    },
  }
  let request = ask('Start.', { tools: [READ] })
  const step = async () => {
    request = answered(request, (await generate(request)).reply)
  }
  await step()
  request.messages.push({ role: 'user', content: [part] })
  for (let n = 0; n < 20; n++) await step()
  reads = 0
  await step()
  expect(reads).toBe(0)
})
