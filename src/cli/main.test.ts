import { expect, test } from 'vitest'
import { until, world } from '../../test/world.ts'
import { hang, httpError } from '../testing/index.ts'

test('the result goes to standard output, and a prompt can come from standard input', async () => {
  const w = await world((q) => `re: ${q.prompt}\u001b[2J`)
  const { code, out, err } = await w.spawn(['run', '-'], { input: 'héllo' }).done
  expect([code, out, err]).toEqual([0, 're: héllo\n', expect.stringContaining('compat/scripted')])
})

test('the exit code tells a failure from a pause', async () => {
  const w = await world((q) => httpError(Number(q.prompt)))
  expect(await w.cli('run', '400', '--json')).toMatchObject({ code: 1, json: { status: 'failed' } })
  expect(await w.cli('run', '401', '--json')).toMatchObject({ code: 3, json: { reason: { code: 'infra' } } })
})

test('a failed agent’s summary gives the commands that put it to work again', async () => {
  const w = await world((q) => (q.latest.includes('Once more') ? 'Mended.' : httpError(400)))
  expect((await w.cli('run', 'Go.', '--id', 'r')).err).toContain('baton send r "TEXT" && baton resume r')
  await w.cli('send', 'r', 'Once more.')
  expect(await w.cli('resume', 'r')).toMatchObject({ code: 0, out: 'Mended.\n' })
})

test('baton answer takes yes or no for a boolean, and leaves the same word as text otherwise', async () => {
  const w = await world()
  w.write('ask.js', "return [await ask('Go on?', { schema: { type: 'boolean' } }), await ask('Why?')]")
  await w.cli('workflow', 'ask.js', '--id', 'r')
  expect(await w.cli('answer', 'r', 'perhaps')).toMatchObject({ code: 2, err: expect.stringContaining('y or n') })
  await w.cli('answer', 'r', 'No')
  await w.cli('resume', 'r')
  await w.cli('answer', 'r', 'yes')
  expect((await w.cli('resume', 'r', '--json')).json.result).toEqual([false, 'yes'])
})

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s pauses cleanly', async (signal, code) => {
  const w = await world(hang)
  const cli = w.spawn(['run', 'Go.', '--json'])
  await until(() => w.model.inFlight)
  expect(await cli.kill(signal)).toMatchObject({ code, json: { status: 'paused', reason: { code: 'user' } } })
})

test.each([
  [['run', 'Go.', '--max-iterations=3'], /unknown option/],
  [['run', ' '], /prompt is empty/],
  [['run', 'Go.', '-C', 'nowhere'], /nowhere is not a folder/],
  [['resume', 'nothing'], /baton ls/],
  [['fly'], /^baton: unknown command/],
  [['run', 'fix', 'the', 'tests'], /Put quotes around/],
])('baton %j is refused with one message and no stack', async (args, message) => {
  const { code, out, err } = await (await world()).cli(...args)
  expect([code, out, err]).toEqual([2, '', expect.stringMatching(message)])
  expect(err).not.toMatch(/^\s+at /m)
})

test('with no model, the run is refused with the ways to set one', async () => {
  const w = await world()
  const env = { BATON_MODEL: undefined, BATON_BASE_URL: undefined, BATON_API_KEY: undefined }
  const { code, err } = await w.spawn(['run', 'Go.'], { env }).done
  expect([code, err]).toEqual([2, expect.stringMatching(/--model/)])
})

test('a reader that goes away does not stop the run', async () => {
  const w = await world()
  const cli = w.spawn(['run', 'Go.', '--id', 'r'])
  cli.child.stdout.destroy()
  cli.child.stderr.destroy()
  expect([(await cli.done).code, (await w.baton.status('r')).status]).toEqual([0, 'completed'])
})
