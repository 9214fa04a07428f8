import { expect, test } from 'vitest'
import { background, cast, heardBy, requestsOf, subagent, taskOf } from '../../test/cast.ts'
import { occurrences, range, until, world } from '../../test/world.ts'
import { hang, httpError, toolCall } from '../testing/index.ts'

const read = toolCall('read', { path: 'README.md' })

test('a headless run waits for a background child, whose ending wakes its idle parent', async () => {
  const child = () => until(async () => (await taskOf(w, 'r')).activity === 'its children').then(() => '42')
  const w = await world(cast({ root: [background('child'), 'waiting', 'done'], child }))
  expect(await w.run('root', { id: 'r' })).toMatchObject({ status: 'completed', result: 'done' })
  expect(requestsOf(w, 'root').map(({ latest }) => latest)).toEqual([
    'root',
    'Started task r.1.',
    '[Baton] Task r.1 ("child") completed.\n<output>\n42\n</output>',
  ])
})

test('a busy parent gets every pending notice in its next step', async () => {
  const child = ({ prompt }) => until(() => requestsOf(w, 'root').length === 2).then(() => `<${prompt}>`)
  const busy = () => until(async () => (await w.baton.summary('r')).agents.completed === 20).then(() => read)
  const w = await world(cast({ root: [range(20, (n) => background(`child ${n}`)), busy, 'done'], child }))
  await w.run('root', { id: 'r', concurrency: 21 })
  const requests = requestsOf(w, 'root')
  expect(requests).toHaveLength(3)
  expect(range(20, (n) => occurrences(requests[2].latest, `<child ${n}>`))).toEqual(range(20, () => 1))
})

test('a child’s failure is a notice with its cause and what it had said', async () => {
  const child = [{ text: 'Half way.', calls: [read] }, httpError(422, { message: 'Not like that.' })]
  const w = await world(cast({ root: [background('child'), 'done'], child }))
  expect(await w.run('root', { id: 'r' })).toMatchObject({ status: 'completed', agents: { failed: 1 } })
  expect(heardBy(w, 'root')).toMatch(/\[Baton\] Task r.1 \("child"\) failed: .*Not like that.*\n<output>\nHalf way.\n/)
})

test('with one slot, a parent that waits for its children finishes', async () => {
  const wait = toolCall('task_output', { ids: ['r.2'], wait: 'all' })
  const w = await world(cast({ root: [subagent('middle'), 'done'], middle: [background('leaf'), wait, 'ok'] }))
  expect((await w.run('root', { id: 'r', concurrency: 1 })).agents.completed).toBe(3)
  expect(w.model.peak).toBe(1)
})

test('a chain of wake-ups that each start more work pauses the run, and a resume lets it go on', async () => {
  const root = ({ latest }) => (latest.startsWith('Started') ? 'waiting' : background('child'))
  const child = () => until(async () => (await taskOf(w, 'r')).activity === 'its children').then(() => 'ok')
  const w = await world(cast({ root, child }))
  expect(await w.run('root', { id: 'r' })).toMatchObject({
    status: 'paused',
    reason: { code: 'no-progress' },
    agents: { total: 1 + 1 + 25 },
  })
  w.model.script = () => 'done'
  expect((await w.resume('r')).result).toBe('done')
})

test('a chain is counted also when each child ends before its parent has replied', async () => {
  const whenEnded = () =>
    until(async () => {
      const { total, completed } = (await w.baton.summary('r')).agents
      return completed === total - 1
    })
  const root = ({ latest }) => (latest.startsWith('Started') ? whenEnded().then(() => 'waiting') : background('child'))
  const w = await world(cast({ root }))
  w.config({ limits: { wakeUpsWithoutPerson: 3 } })
  expect((await w.run('root', { id: 'r', maxAgents: 12 })).reason?.code).toBe('no-progress')
})

test('cancelling covers the subtree, queued children included, and wakes nobody', async () => {
  const middle = [range(5, () => background('leaf')), hang]
  const w = await world(cast({ root: [subagent('middle'), 'done'], middle, leaf: hang }))
  const handle = await w.baton.run('root', { id: 'r', concurrency: 2 })
  // The first requests of the root and the middle, and one that hangs in each slot.
  await until(() => w.model.requests.length === 4)
  await handle.cancel()
  await handle.result
  expect((await w.baton.status('r')).tasks.map(({ status }) => status)).toEqual(range(7, () => 'cancelled'))
  expect((await w.resume('r')).status).toBe('cancelled')
  expect(w.model.requests).toHaveLength(4)
})

test('a pause keeps the children that have finished', async () => {
  const w = await world(cast({ root: [[subagent('slow'), subagent('quick')], 'done'], slow: hang }))
  const handle = await w.baton.run('root', { id: 'r' })
  await until(async () => (await handle.status()).agents.completed === 1)
  await handle.pause()
  expect((await handle.result).status).toBe('paused')
  w.model.script = cast({ root: 'done' })
  await w.resume('r')
  expect(requestsOf(w, 'quick')).toHaveLength(1)
  expect(heardBy(w, 'root').match(/\w+ is done/g)).toEqual(['slow is done', 'quick is done'])
})

test('a parent that fails leaves no child at work, and the run does not succeed', async () => {
  const failing = () => until(() => requestsOf(w, 'child').length).then(() => httpError(422))
  const w = await world(cast({ root: [background('child'), failing], child: hang }))
  expect((await w.run('root', { id: 'r' })).status).toBe('failed')
  expect((await taskOf(w, 'r.1')).status).toBe('cancelled')
})

test('a notice that comes just before its parent fails does not restart the parent, and waits for a follow-up', async () => {
  const child = () => until(() => requestsOf(w, 'root').length === 2).then(() => 'from the child')
  let failed = false
  const failOnce = async () => {
    if (failed) return 'done'
    await until(async () => (await taskOf(w, 'r.1')).status === 'completed')
    failed = true
    return httpError(422)
  }
  const w = await world(cast({ root: [background('child'), failOnce], child }))
  expect([(await w.run('root', { id: 'r' })).status, requestsOf(w, 'root').length]).toEqual(['failed', 2])
  await w.baton.send('r', 'Try again.')
  expect((await w.resume('r')).result).toBe('done')
  expect(occurrences(heardBy(w, 'root'), 'from the child')).toBe(1)
})

test('a person’s message opens a child’s next turn before its parent’s earlier one', async () => {
  const followUp = toolCall('send_message', { id: 'r.1', message: 'From the parent.' })
  const sent = async () => {
    await until(() => requestsOf(w, 'root').length === 3)
    await w.baton.send('r.1', 'From the person.', { nextTurn: true })
    return 'first'
  }
  const w = await world(cast({ root: [background('child'), followUp, 'waiting'], child: [sent, 'later'] }))
  await w.run('root', { id: 'r' })
  const heard = requestsOf(w, 'child').map(({ latest }) => latest)
  expect(heard).toEqual(['child', 'From the person.', '[From your parent]\nFrom the parent.'])
})

test('a large result of a background child comes as a preview, with a way to read the rest', async () => {
  const child = () => `${'a line\n'.repeat(20_000)}the end`
  const w = await world(cast({ root: [background('child'), 'waiting'], child }))
  await w.run('root')
  const heard = heardBy(w, 'root')
  expect(heard.length).toBeLessThan(40_000)
  expect(w.read(/(\/\S+\/output\/[\w./-]*\w)/.exec(heard)[1])).toBe(child())
})
