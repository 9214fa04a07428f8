import fs from 'node:fs'
import { expect, test } from 'vitest'
import { background, cast, heardBy, requestsOf } from '../../test/cast.ts'
import { needsSandbox } from '../../test/workspace.ts'
import { until, world } from '../../test/world.ts'
import { hang, toolCall } from '../testing/index.ts'
import { editor, session } from './editor.cases.ts'

needsSandbox()

// The run is read-only, so a command that writes has left the sandbox.
const READ_ONLY = ['--sandbox', 'read-only']
const escalate = (file) => toolCall('bash', { command: `echo x >> ${file} # \u001b[2K`, escalate: 'It must write.' })
const choose = (optionId) => ({ outcome: 'selected', optionId })

test('the person approves one command, and anything but a yes is a no', async () => {
  const w = await world(cast({ root: [...['a', 'b', 'c', 'd', 'e'].map(escalate), 'done'] }))
  const e = await session(w, READ_ONLY)
  const shown = []
  const answers = [choose('allow'), choose('deny'), choose('other'), { outcome: 'cancelled' }]
  e.decide = ({ params }) => {
    shown.push(params.toolCall.content[0].content.text)
    return answers.shift() ?? Promise.reject(new Error('No window.'))
  }
  expect((await e.prompt('root')).stopReason).toBe('end_turn')
  expect(['a', 'b', 'c', 'd', 'e'].filter(w.read)).toEqual(['a'])
  expect(shown).toHaveLength(5)
  expect(shown[0]).toMatch(/It must write.*\necho x >> a # \\u001b/)
})

test('a request that is answered elsewhere is withdrawn from the client', async () => {
  const w = await world(cast({ root: [escalate('a'), 'done'] }))
  const e = await session(w, READ_ONLY)
  e.decide = async ({ signal }) => {
    await w.baton.approve(e.id)
    await until(() => signal.aborted)
    return choose('deny')
  }
  await e.prompt('root')
  expect([w.read('a'), e.calls().map(({ status }) => status)]).toEqual(['x\n', ['completed', 'completed']])
})

test('cancel ends the turn and stops all spending, and the next prompt takes up the children', async () => {
  const w = await world(cast({ root: [background('child'), hang], child: [hang] }))
  const e = await session(w)
  const prompting = e.prompt('root')
  await until(() => w.model.inFlight === 2 && requestsOf(w, 'root').length === 2)
  await expect(e.prompt('Meanwhile.')).rejects.toThrow('still at work')
  await e.cancel()
  expect((await prompting).stopReason).toBe('cancelled')
  await until(() => w.model.inFlight === 0)

  w.model.script = ({ prompt }) => (prompt.startsWith('child') ? 'The <finding>.' : 'Noted.')
  expect((await e.prompt('Be brief.')).stopReason).toBe('end_turn')
  expect(heardBy(w, 'root')).toMatch(/Be brief.*<finding>/s)
})

test('a command that awaited approval when the turn was cancelled never runs', async () => {
  const w = await world(cast({ root: [escalate('a'), 'done'] }))
  const e = await session(w, READ_ONLY)
  e.decide = () => e.cancel().then(() => ({ outcome: 'cancelled' }))
  expect((await e.prompt('root')).stopReason).toBe('cancelled')
  expect(e.calls().map(({ status }) => status)).toEqual(['failed', 'failed'])
  e.decide = () => choose('allow')
  expect([(await e.prompt('Something else.')).stopReason, w.read('a')]).toEqual(['end_turn', undefined])
})

test('a cancel that comes at once is kept', async () => {
  const w = await world(hang)
  const e = await session(w)
  const [{ stopReason }] = await Promise.all([e.prompt('Go.'), e.cancel()])
  expect(stopReason).toBe('cancelled')
  w.model.script = () => 'ok'
  expect((await e.prompt('Go on.')).stopReason).toBe('end_turn')
})

test('after a crash, loading replays the conversation and starts nothing, and a prompt asks again and carries on', async () => {
  const w = await world(cast({ root: ['First.', { text: 'Second.', calls: [escalate('a')] }, 'Third.'] }))
  const first = await session(w, READ_ONLY)
  await first.prompt('root')
  first.decide = () => first.cli.kill().then(hang)
  await expect(first.prompt('More.')).rejects.toThrow()

  const e = await (await editor(w)).load(first.id)
  const said = e.updates.flatMap(({ sessionUpdate, content }) => (sessionUpdate.endsWith('chunk') ? content.text : []))
  expect([said, w.model.requests.length]).toEqual([['root', 'First.', 'More.', 'Second.'], 2])
  e.decide = () => choose('allow')
  await e.prompt('Go on.')
  expect([w.read('a'), w.model.requests.length, e.calls()[0].status]).toEqual(['x\n', 3, 'completed'])
})

test('a workflow’s question ends the prompt, and the next message answers it, in a later process too', async () => {
  const script = "const n = () => ask('How many?', { schema: { type: 'integer' } }); return (await n()) + (await n())"
  const w = await world(({ step, latest }) => (step ? `Sum: ${latest}` : toolCall('workflow', { script })))
  const first = await session(w)
  await first.prompt('Go.')
  expect(first.text()).toContain('How many?')
  await expect(first.prompt('many')).rejects.toThrow('does not fit')
  await first.prompt('40')
  first.cli.child.stdin.end()
  await first.cli.done

  const e = await (await editor(w)).load(first.id, {}, 'session/resume')
  expect(e.text()).toContain('How many?')
  await e.prompt('2')
  expect(e.text()).toMatch(/Sum: .*42/s)
})

test.each(['its input ends', 'it is terminated', 'the session is closed'])(
  'a turn is paused, and kept, when %s',
  async (how) => {
    const w = await world(hang)
    const e = await session(w)
    const prompting = e.prompt('Go.').catch(() => {})
    await until(() => w.model.inFlight)
    if (how === 'it is terminated') await e.cli.kill('SIGTERM')
    if (how === 'the session is closed') await e.agent.request('session/close', { sessionId: e.id })
    e.cli.child.stdin.end()
    await prompting
    expect((await e.cli.done).code).toBe(0)
    expect((await w.baton.summary(e.id)).status).toBe('paused')
    w.model.script = () => 'Done.'
    expect((await w.resume(e.id)).result).toBe('Done.')
  },
)

test('any agent’s run of the folder is listed and loads, but takes no prompt while another process has it', async () => {
  const w = await world(hang)
  fs.mkdirSync(`${w.root}/other`)
  await w.baton.run('Far.', { id: 'far', cwd: `${w.root}/other` })
  await w.baton.run('Near.', { id: 'near' })
  await (await w.baton.workflow({ script: 'return 1' }, { id: 'flow' })).result
  const e = await editor(w)
  expect((await e.agent.request('session/list', { cwd: w.repo })).sessions).toMatchObject([
    { sessionId: 'near', title: 'Near.' },
  ])
  await expect(e.load('far')).rejects.toThrow('belongs to')
  await expect(e.load('flow')).rejects.toThrow('is a workflow')
  await expect(e.load('none')).rejects.toThrow('no run')
  await e.load('near')
  await expect(e.prompt('Hello.')).rejects.toThrow('Another process')
  expect(JSON.stringify(await w.events('near'))).not.toContain('Hello.')
})
