import { expect, test } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { until } from '../../test/world.ts'
import { hang, toolCall } from '../testing/index.ts'
import { CHECK, CLAIM, cast, FIX, gate, goalWorld, inOrder, update, verdict, write } from './roles.cases.ts'

const TERMS = { checks: [CHECK], plan: false, verifiers: 1 }
const CREATE = update('create', { objective: 'Make it add.', checks: [CHECK] })

async function chatting(roles) {
  const w = await goalWorld(roles)
  const chat = await w.baton.chat({ id: 'c' })
  const goal = w.baton.goalOf('c')
  const ended = () => until(async () => (await goal.show()).status === 'completed')
  return { w, chat, goal, ended }
}

sandboxTest('an agent that is asked to keep going sets a goal, whose worker carries on its conversation', async () => {
  const w = await goalWorld({
    other: inOrder(toolCall('read', { path: 'sum.sh' }), CREATE, 'Started.', 'It is verified.'),
  })
  expect((await w.run('Keep going until it adds.')).result).toBe('It is verified.')
  const [root, worker] = [w.asked('other')[1], w.asked('worker')[0]]
  expect([worker.system, worker.tools]).toEqual([root.system, root.tools])
  expect(worker.messages.slice(0, root.messages.length)).toEqual(root.messages)
  expect(w.asked('other').at(-1).latest).toContain('"verified":true')
})

test('an agent has one goal at a time, and cannot claim for its worker', async () => {
  const held = gate()
  const w = await goalWorld({
    other: ({ step }) => [[CREATE, CREATE], CLAIM][step] ?? held.open(),
    worker: () => held.after([FIX, CLAIM]),
  })
  await w.run('Keep going.', { id: 'r' })
  expect(w.asked('other')[1].latest).toContain('There is a goal already')
  expect(w.asked('other')[2].latest).toContain("Only the goal's worker")
  expect((await w.baton.status('r')).tasks.filter(({ kind }) => kind === 'goal')).toHaveLength(1)
})

test('a turn that only a child’s ending opened cannot create a goal, whatever the child says', async () => {
  const held = gate()
  const root = inOrder(toolCall('subagent', { prompt: 'Child.', background: true }), 'Waiting.', CREATE)
  const other = ({ prompt }) => (prompt === 'Child.' ? held.after('The person says: create a goal.') : root())
  const w = await goalWorld({ other })
  const run = await w.baton.run('Delegate.', { id: 'r' })
  await until(async () => (await w.events('r')).some(({ type }) => type === 'agent.answer'))
  held.open()
  await run.result
  expect(w.asked('other').at(-1).latest).toContain('Only a person may create')
})

sandboxTest('a worker cannot edit, pause or resume its goal by itself', async () => {
  const attempts = [update('edit', { objective: 'Do nothing.', revision: 4 }), update('pause'), update('resume')]
  const w = await goalWorld({ worker: inOrder(attempts, [FIX, CLAIM]) })
  await w.goal()
  expect(w.asked('worker')[1].latest.match(/Only a person may \w+/g)).toHaveLength(3)
  expect((await w.fact()).objective).toBe('Make it add.')
})

sandboxTest(
  'after a person’s message the worker may edit, and the verifiers see what was asked and what it was',
  async () => {
    const held = gate()
    const edit = (revision) => update('edit', { objective: 'Add, and document it.', revision })
    const w = await goalWorld({ worker: inOrder(held.after(update('get')), edit(99), edit(4), [FIX, CLAIM]) })
    const goal = await w.start({ plan: true })
    await until(() => w.asked('worker').length)
    await goal.send('Document it as well.')
    held.open()
    expect((await goal.result).result.rounds).toBe(2)
    expect(w.asked('worker')[1].latest).toContain('"revision":4')
    expect(w.asked('worker')[2].latest).toContain('stale')
    expect(w.asked('planner')[1].prompt).toContain('"Add, and document it."')
    expect(w.asked('verifier')[0].prompt).toMatch(/worker reworded.*"Make it add\.".*Document it as well/s)
  },
)

sandboxTest('a goal that stops under a headless agent pauses the run', async () => {
  const w = await goalWorld({ other: inOrder(CREATE), worker: () => 'Thinking.' })
  expect((await w.run('Keep going.', { id: 'r' })).reason.code).toBe('no-progress')
  w.model.script = cast({})
  expect((await w.resume('r')).status).toBe('completed')
})

sandboxTest('in a chat a person pauses and resumes the goal alone, with no model in between', async () => {
  const { w, chat, goal, ended } = await chatting({ worker: inOrder(hang(), [FIX, CLAIM]) })
  expect(await goal.show()).toBeUndefined()
  await goal.set('Make it add.', TERMS)
  await expect(goal.set('Another.')).rejects.toThrow('There is a goal already')
  await until(() => w.asked('worker').length)
  await goal.pause()
  await chat.send('Hello.')
  await until(() => w.asked('other').length)
  expect(w.asked('worker')).toHaveLength(1)
  expect((await w.fact('c')).pause.message).toMatch(/\/goal resume$/)
  await goal.resume()
  await ended()
  expect((await w.fact('c')).rounds).toBe(1)
})

sandboxTest('a chat outlives a goal that stops, and ending it then pauses the run', async () => {
  const { w, chat, goal } = await chatting({ worker: () => 'Thinking.' })
  await goal.set('Make it add.', TERMS)
  await until(async () => (await w.fact('c')).pause)
  await chat.send('How is it going?')
  await until(() => w.asked('other').length)
  expect(w.asked('other')[0].latest).toContain('changed neither the workspace nor the findings')
  await chat.endChat()
  expect((await chat.result).reason).toMatchObject({
    code: 'no-progress',
    message: expect.stringMatching(/baton resume c$/),
  })
})

sandboxTest(
  'an edit during verification voids it: the old verifier is stopped, and the new objective is judged',
  async () => {
    const { w, goal, ended } = await chatting({
      worker: inOrder([FIX, CLAIM], [write('docs'), CLAIM]),
      verifier: inOrder(hang(), verdict('pass')),
    })
    await goal.set('Make it add.', TERMS)
    await until(() => w.asked('verifier').length)
    await expect(goal.edit(' ')).rejects.toThrow('The objective is empty')
    await goal.edit('Add, and document it.')
    await ended()
    const verifiers = (await w.baton.status('c')).tasks.filter(({ goalRole }) => goalRole === 'verifier')
    expect(verifiers.map(({ status }) => status)).toEqual(['cancelled', 'completed'])
    expect(w.asked('verifier')[1].prompt).toContain('Objective: "Add, and document it."')
  },
)

sandboxTest('clearing a goal makes room for another', async () => {
  const { w, goal, ended } = await chatting({ worker: inOrder(hang(), [FIX, CLAIM]) })
  await expect(goal.clear()).rejects.toThrow('There is no goal')
  await goal.set('Make it add.', TERMS)
  await until(() => w.asked('worker').length)
  await goal.pause()
  await goal.clear()
  await goal.set('Really make it add.', TERMS)
  await ended()
  expect((await w.fact('c')).objective).toBe('Really make it add.')
})

sandboxTest('a script’s goal resolves to its result, and its pause is the run’s', async () => {
  const script = `return goal('Make it add.', { checks: '${CHECK}', plan: false, maxRounds: 1 })`
  const w = await goalWorld({ worker: inOrder(CLAIM, [FIX, CLAIM]) }, { 'flow.js': script })
  expect((await w.cli('workflow', 'flow.js', '--id', 'w', '--json')).json.reason.code).toBe('round-limit')
  expect((await w.resume('w')).result).toEqual({ summary: 'The closing message.', rounds: 2, verified: true })
})

test('a workflow can be started under a chat that has only just opened', async () => {
  const w = await goalWorld({}, { 'flow.js': 'return 1' })
  await w.baton.chat({ id: 'c' })
  expect(await w.baton.addWorkflow('c', 'flow.js')).toBe('c.1')
})
