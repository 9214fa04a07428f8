import { expect, test } from 'vitest'
import { world } from '../../../test/world.ts'
import { toolCall } from '../../testing/index.ts'

test('piped, each line is a turn, the replies are the output, and the end of input ends the chat', async () => {
  const w = await world(({ latest, step }) => `${step}: ${latest}`)
  const first = await w.spawn(['chat', '--id', 'c'], { input: '\ufeffone\r\n\r\ntwo\r\n' }).done
  expect(first).toMatchObject({ code: 0, out: '0: one\n1: two\n' })
  const second = await w.spawn(['chat', 'c'], { input: 'three\n/cost' }).done
  expect(second).toMatchObject({ code: 0, out: expect.stringMatching(/^2: three\n {2}in all/) })
})

test('with --json the output is the run alone', async () => {
  const w = await world()
  const { out } = await w.spawn(['chat', '--json'], { input: 'one\n' }).done
  expect(JSON.parse(out)).toMatchObject({ status: 'completed', result: 'ok' })
})

test('a piped line never approves a command', async () => {
  const escalates = toolCall('bash', { command: 'touch ../outside', escalate: 'it is outside' })
  const w = await world(({ step }) => (step ? 'ok' : escalates))
  const { code, err } = await w.spawn(['chat'], { input: 'go\ny\n' }).done
  expect([code, w.read('../outside')]).toEqual([0, undefined])
  expect(err).toContain('nobody is attached')
})

test('a chat that is paused stops reading, though its input is still open', async () => {
  const w = await world()
  const cli = w.spawn(['chat', '--budget-tokens', '1'], { input: null })
  cli.child.stdin.write('one\ntwo\nthree\n')
  expect(await cli.done).toMatchObject({ code: 3, out: 'ok\n', err: expect.stringContaining('paused (budget)') })
})

test('what cannot be a chat is refused with the remedy', async () => {
  const w = await world(undefined, { 'flow.js': 'return 1' })
  await w.cli('workflow', 'flow.js', '--id', 'script')
  for (const [args, remedy] of [
    [['script'], 'baton resume script'],
    [['missing'], 'baton ls'],
    [['--detach'], 'baton run'],
    [['script', '--id', 'other'], 'Leave one of them out'],
  ])
    expect(await w.cli('chat', ...args)).toMatchObject({ code: 2, err: expect.stringContaining(remedy) })
})
