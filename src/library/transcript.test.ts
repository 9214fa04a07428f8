import { expect, test } from 'vitest'
import { until, world } from '../../test/world.ts'
import { defineTool, z } from '../index.ts'
import { toolCall } from '../testing/index.ts'
import { transcriber, transcriptOf } from './transcript.ts'

const readsTwo = ({ step }) =>
  step
    ? 'Both are read.'
    : { text: 'Let me look.', calls: [toolCall('read', { path: 'README.md' }), toolCall('read', { path: 'gone.md' })] }

test('a transcript has each call once, where it was made, with its own result', async () => {
  const w = await world(readsTwo)
  await w.run('Read them.', { id: 'r' })
  expect(transcriptOf(await w.events('r'))).toMatchObject([
    { type: 'message', source: { from: 'person' }, text: 'Read them.' },
    { type: 'reply', text: 'Let me look.' },
    { type: 'call', tool: 'read', subject: 'README.md', result: { text: expect.stringContaining('# Sample') } },
    { type: 'call', tool: 'read', subject: 'gone.md', result: { error: true } },
    { type: 'reply', text: 'Both are read.' },
    { type: 'ending', outcome: { status: 'completed' } },
  ])
})

test('a follower gets a call when it is made, and again under the same id with its result', async () => {
  const w = await world(readsTwo)
  await w.run('Read them.', { id: 'r' })
  const calls = (await w.events('r')).flatMap(transcriber()).filter(({ type }) => type === 'call')
  expect(calls.map(({ result }) => Boolean(result))).toEqual([false, false, true, true])
  expect(calls.slice(2).map(({ id }) => id)).toEqual(calls.slice(0, 2).map(({ id }) => id))
  expect(calls[0].id).not.toBe(calls[1].id)
})

test('a call that its turn outlives does not look as if it were still running', async () => {
  let begun = false
  const wait = defineTool({
    ...{ name: 'wait', description: 'Waits.', input: z.object({}), effect: 'read' },
    run: (_, { signal }) =>
      new Promise((_resolve, reject) => {
        begun = true
        signal.addEventListener('abort', reject)
      }),
  })
  const w = await world(() => toolCall('wait'))
  const handle = await w.open({ tools: [wait] }).run('Wait.', { id: 'r' })
  await until(() => begun)
  await handle.cancel()
  await handle.result
  expect(transcriptOf(await w.events('r')).slice(1)).toMatchObject([
    { type: 'call', tool: 'wait', result: { error: true } },
    { type: 'ending', outcome: { status: 'cancelled' } },
  ])
})
