import { expect, test } from 'vitest'
import { toolCall } from '../src/testing/index.ts'
import { cast, requestsOf, resultsOf, subagent, taskOf } from './cast.ts'
import { needsSandbox } from './workspace.ts'
import { until, world } from './world.ts'

needsSandbox()

// The run is read-only, so a command that writes has left the sandbox.
const options = { id: 'r', sandbox: 'read-only' }
const FLAGS = ['--id', 'r', '--sandbox', 'read-only', '--approvals', 'wait']
const escalate = (file, more = {}) =>
  toolCall('bash', { command: `echo x >> ${file}`, escalate: 'It must write.', ...more })
const question = (w) => until(async () => (await taskOf(w, 'r').catch(() => undefined))?.questions?.[0])

test('with nobody attached, a request to leave the sandbox is refused at once, with the remedy', async () => {
  const w = await world(cast({ root: [escalate('a'), 'done'] }))
  expect((await w.run('root', options)).status).toBe('completed')
  expect(resultsOf(w, 'root')[0]).toContain('--approvals wait')
  expect(w.read('a')).toBeUndefined()
})

test('another process approves one command, and only that one', async () => {
  const w = await world(
    cast({ root: [escalate('a'), toolCall('bash', { command: 'echo x > b' }), escalate('c'), 'done'] }),
  )
  const { result } = await w.baton.run('root', { ...options, approvals: 'wait' })
  expect(await question(w)).toMatchObject({
    kind: 'approval',
    text: expect.stringMatching(/It must write.*\necho x >> a/),
  })
  expect([(await w.baton.summary('r')).status, w.read('a')]).toEqual(['waiting', undefined])
  expect((await w.cli('approve', 'r')).code).toBe(0)
  await until(async () => (await question(w)).text.endsWith('>> c'))
  expect((await w.cli('deny', 'r')).code).toBe(0)
  await result
  expect(['a', 'b', 'c'].map(w.read)).toEqual(['x\n', undefined, undefined])
  expect(resultsOf(w, 'root')[2]).toContain('did not allow')
})

test('a request outlives a crash, is approved with no owner, and runs once on resume', async () => {
  const w = await world(cast({ root: [escalate('a', { background: true }), 'done'] }))
  const cli = w.spawn(['run', 'root', ...FLAGS])
  await question(w)
  await cli.kill()
  await w.baton.approve('r')
  expect(w.read('a')).toBeUndefined()
  expect((await w.resume('r')).status).toBe('completed')
  expect(w.read('a')).toBe('x\n')
  await expect(w.baton.approve('r')).rejects.toThrow('no open approval')
})

test.each([false, true])('a child is told not to ask, and is refused at once (fork: %s)', async (fork) => {
  const w = await world((request) => {
    if (!request.transcript.includes('Try it.'))
      return [escalate('a'), subagent('Try it.', { fork, description: 'child' }), 'done'][request.step]
    return request.latest.includes('Try it.') ? escalate('b') : request.latest
  })
  const { result } = await w.baton.run('root', { ...options, approvals: 'wait' })
  await question(w)
  await w.baton.approve('r')
  await result
  expect(w.model.requests[2].raw.toString()).toContain('You cannot leave the sandbox')
  expect(requestsOf(w, 'root').at(-1).latest).toContain('Only the root agent may ask')
  expect(['a', 'b'].map(w.read)).toEqual(['x\n', undefined])
})
