import { expect, test } from 'vitest'
import { needsSandbox } from '../../test/workspace.ts'
import { until } from '../../test/world.ts'
import { hang, httpError, toolCall } from '../testing/index.ts'
import {
  bash,
  CHECK,
  CLAIM,
  cast,
  eachRound,
  FIX,
  gate,
  goalWorld,
  inOrder,
  update,
  verdict,
  write,
} from './roles.cases.ts'

needsSandbox()

const BLOCKED = update('blocked', { summary: 'The licence key is missing.' })
const busy = eachRound((round) => write('notes', `${round}`))

test('three rounds that change nothing pause the goal; a resume resets the count and keeps the spend', async () => {
  const w = await goalWorld({ worker: () => 'Thinking.' })
  const first = await w.goal()
  expect(first.reason).toMatchObject({
    code: 'no-progress',
    message: expect.stringMatching(/To go on: baton resume g$/),
  })
  expect(w.asked('worker')).toHaveLength(3)
  const second = await w.resume('g')
  expect(w.asked('worker')).toHaveLength(6)
  expect(second.usage.inputTokens).toBe(w.model.usage.inputTokens)
})

test('the round limit pauses the goal, a resume allows as many again, and the last round may succeed', async () => {
  const w = await goalWorld({ worker: eachRound((round) => (round === 4 ? FIX : write('notes', `${round}`))) })
  expect((await w.goal({ maxRounds: 2 })).reason.code).toBe('round-limit')
  expect((await w.resume('g')).result).toMatchObject({ rounds: 4, verified: true })
})

test('after five rejections a strategist advises once, and ten pause the goal', async () => {
  const w = await goalWorld({ worker: eachRound((round) => [write('notes', `${round}`), CLAIM]) })
  expect((await w.goal()).reason.code).toBe('back-off')
  expect(w.asked('worker').map(({ latest }) => Number(latest.includes('Try addition.')))).toEqual([
    0, 0, 0, 0, 0, 1, 1, 1, 1, 1,
  ])
  expect(w.asked('strategist').map(({ tools }) => tools)).toEqual([['read', 'grep', 'glob', 'bash']])
})

test('a strategist that breaks changes nothing', async () => {
  const w = await goalWorld({ worker: inOrder(CLAIM, CLAIM, [FIX, CLAIM]), strategist: () => httpError(422) })
  w.config({ limits: { goalRejectionsBeforeStrategist: 1 } })
  expect((await w.goal()).result.rounds).toBe(3)
  expect(w.asked('strategist')).toHaveLength(1)
})

test('a blocker of three rounds that a verifier confirms pauses the goal, and a person can answer it', async () => {
  const w = await goalWorld({ worker: ({ latest }) => (latest.includes('KEY-1') ? [FIX, CLAIM] : BLOCKED) })
  const { reason } = await w.goal({ verifiers: 3 })
  expect(reason.code).toBe('blocked')
  expect(reason.message).toMatch(/licence key is missing.*The closing message.*baton send g.*baton resume g$/s)
  expect([w.asked('worker').length, w.asked('verifier').length]).toEqual([3, 1])
  expect(w.asked('summariser')[0].prompt).toContain('what was done, what was tried')

  await w.baton.send('g', 'Use KEY-1.')
  expect((await w.resume('g')).result.rounds).toBe(4)
  expect(w.asked('worker')[3].latest).toMatch(/Use KEY-1\..*Goal round 4/s)
  expect(w.asked('verifier')[1].prompt).toContain('Use KEY-1.')
})

test('a blocker that the verifier refutes goes back to the worker', async () => {
  const w = await goalWorld({
    worker: ({ latest }) => (latest.includes('No key is needed.') ? [FIX, CLAIM] : BLOCKED),
    verifier: inOrder(verdict('fail', 'No key is needed.'), verdict('pass')),
  })
  expect((await w.goal()).result.rounds).toBe(4)
})

test('a provider error pauses the goal and is never its outcome', async () => {
  const w = await goalWorld({ worker: inOrder(httpError(422), httpError(422), [FIX, CLAIM]) })
  expect((await w.goal()).reason.code).toBe('infra')
  expect((await w.resume('g')).reason.code).toBe('infra')
  expect((await w.resume('g')).status).toBe('completed')
  // The conversation is kept once. Refused twice, it may be the cause.
  expect(w.asked('worker').map(({ transcript }) => transcript.includes('Goal round 1'))).toEqual([true, true, false])
})

test('running out of steps ends only the round', async () => {
  const w = await goalWorld({ worker: inOrder(write('a'), write('b'), [FIX, CLAIM]) })
  expect((await w.goal({ maxSteps: 2 })).result.rounds).toBe(2)
})

test('the run’s budget pauses a goal in the middle of a round, but not for its closing message', async () => {
  const costing = (calls, inputTokens) => ({ calls, usage: { inputTokens, outputTokens: 0 } })
  const w = await goalWorld({ worker: inOrder(costing([FIX], 100), costing([CLAIM], 100)) })
  expect((await w.goal({ budgetTokens: 100, verifiers: 0 })).reason.code).toBe('budget')
  expect((await w.resume('g', { budgetTokens: 200 })).result).toEqual({
    summary: 'It adds now.',
    rounds: 1,
    verified: true,
  })
})

test('a goal’s own budget holds across a resume, until a person raises the run’s', async () => {
  const step = (call) => ({ calls: [call], usage: { inputTokens: 600, outputTokens: 0 } })
  const w = await goalWorld({ worker: inOrder(step(write('a')), step(FIX), step(CLAIM)) })
  const chat = await w.baton.chat({ id: 'c' })
  await w.baton.goalOf('c').set('Make it add.', { checks: [CHECK], plan: false, verifiers: 0, budgetTokens: '1k' })
  const { reason } = await chat.result
  expect(reason).toMatchObject({ code: 'budget', message: expect.stringMatching(/baton resume c --budget-tokens 3k$/) })
  expect((await w.resume('c')).reason.code).toBe('budget')
  expect(w.model.requests).toHaveLength(2)
  await w.resume('c', { budgetTokens: '3k' })
  expect((await w.fact('c')).phase).toBe('complete')
})

test('a person’s message joins the round that is open, and uses none', async () => {
  const held = gate()
  const w = await goalWorld({ worker: inOrder(held.after(write('a')), [FIX, CLAIM]) })
  const goal = await w.start()
  await until(() => w.asked('worker').length)
  await goal.send('Keep it short.')
  held.open()
  expect((await goal.result).result.rounds).toBe(1)
  expect(w.asked('worker')[1].latest).toContain('Keep it short.')
})

test('a message that was waiting when a round opened is read before the round, in the same request', async () => {
  const w = await goalWorld({ worker: inOrder('Not yet.', [FIX, CLAIM]) })
  expect((await w.goal({ maxRounds: 1 })).reason.code).toBe('round-limit')
  await w.baton.send('g', 'Try addition.')
  expect((await w.resume('g')).result.rounds).toBe(2)
  expect(w.asked('worker')).toHaveLength(2)
  expect(w.asked('worker')[1].transcript).toMatch(/Try addition\..*Goal round 2/s)
})

test('a message that comes during verification, or after completion, is acted on and verified', async () => {
  const held = gate()
  const w = await goalWorld({
    worker: inOrder([FIX, CLAIM], write('docs'), 'Written.', write('more'), 'Written.'),
    verifier: () => held.after(verdict('pass')),
  })
  const goal = await w.start()
  await until(() => w.asked('verifier').length)
  await goal.send('Add docs too.')
  held.open()
  expect((await goal.result).result.rounds).toBe(1)
  await w.baton.send('g', 'And more.')
  expect((await w.resume('g')).status).toBe('completed')
  expect(w.asked('verifier').map(({ prompt }) => prompt.match(/added: \w+/g)?.length ?? 0)).toEqual([0, 1, 2])
})

test('an interruption ends the worker’s turn, and the next round follows', async () => {
  const w = await goalWorld({ worker: inOrder(hang(), [FIX, CLAIM]) })
  const goal = await w.start()
  await until(() => w.asked('worker').length)
  await goal.interrupt()
  expect((await goal.result).result.rounds).toBe(2)
})

test('a worker that a person cancelled is not restarted until they resume', async () => {
  const w = await goalWorld({ worker: inOrder(hang(), [FIX, CLAIM]) })
  const goal = await w.start()
  await until(() => w.asked('worker').length)
  await goal.cancel('g.1')
  expect((await goal.result).reason.code).toBe('user')
  expect((await w.resume('g')).status).toBe('completed')
})

test('a person’s pause of the run resets no count', async () => {
  const w = await goalWorld({ worker: inOrder(write('a'), 'Over.', hang()) })
  const goal = await w.start({ maxRounds: 2 })
  await until(() => w.asked('worker').length === 3)
  await goal.pause()
  await goal.result
  w.model.script = cast({ worker: busy })
  expect((await w.resume('g')).reason.code).toBe('round-limit')
  expect((await w.fact()).rounds).toBe(2)
})

test('a worker and its subagents are offered no second long task, and one slot is enough', async () => {
  const delegate = toolCall('subagent', { prompt: 'Look around.' })
  const w = await goalWorld({ worker: inOrder(update('create', { objective: 'Another.' }), delegate, [FIX, CLAIM]) })
  expect((await w.goal({ concurrency: 1, verifiers: 3 })).status).toBe('completed')
  expect(w.asked('worker')[1].latest).toContain('cannot start another')
  expect(w.asked('worker')[0].tools).not.toContain('workflow')
  expect(w.asked('other')[0].tools.filter((name) => /goal|workflow|subagent/.test(name))).toEqual(['subagent'])
})

test.each([
  ['only runs a check that writes reports', () => bash('sh report.sh')],
  ['goes back and forth', (round) => write('notes', round % 2 ? 'b' : 'a')],
])('a worker that %s makes no progress', async (_, reply) => {
  const files = { notes: 'a', 'old.xml': '', 'report.sh': 'date +%N | tee old.xml > new.xml; exit 1' }
  const w = await goalWorld({ worker: eachRound(reply) }, files)
  const checks = [reply(1).name === 'bash' ? 'sh report.sh' : CHECK]
  expect((await w.goal({ checks, maxRounds: 5 })).reason.code).toBe('no-progress')
})

test('findings that are only worded anew are no progress', async () => {
  let panels = 0
  const w = await goalWorld({ verifier: () => verdict('fail', `No docs, as panel ${++panels} puts it.`) })
  expect((await w.goal()).reason.code).toBe('no-progress')
  expect(panels).toBe(4)
})

test('a round that no worker heard of does not count', async () => {
  const w = await goalWorld({ other: () => hang(), worker: () => 'Thinking.' })
  const chat = await w.baton.chat({ id: 'c', concurrency: 1 })
  await chat.send('Hold the only slot.')
  await until(() => w.asked('other').length)
  const goal = w.baton.goalOf('c')
  await goal.set('Make it add.', { checks: [CHECK], plan: false, maxRounds: 2 })
  const worker = await until(async () => (await w.baton.status('c')).tasks.find(({ goalRole }) => goalRole))
  await chat.cancel(worker.id)
  await until(async () => (await w.fact('c')).pause)
  await chat.interrupt()
  await goal.resume()
  await until(async () => (await w.fact('c')).pause?.code === 'round-limit')
  const told = w.asked('worker').map(({ latest }) => /round \d of at most \d/.exec(latest)[0])
  expect(told).toEqual(['round 1 of at most 2', 'round 2 of at most 2'])
})
