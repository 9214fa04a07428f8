import fc from 'fast-check'
import { expect, test } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { until } from '../../test/world.ts'
import { CLAIM, eachRound, FIX, gate, goalWorld, inOrder, verdict, write } from '../goals/roles.cases.ts'
import { hang, toolCall } from '../testing/index.ts'
import { dashboardWorld, fanOut, withDashboard } from './dashboard.cases.ts'
import { thinned } from './spending.ts'

const idsOf = ({ tasks }) => tasks.map(({ id }) => id)

test('a live update holds only the tasks that changed or are at work, until the run stops', async () => {
  const held = gate()
  const w = await dashboardWorld(
    ({ prompt }) => ({ 'File 0.': held.after('Late.'), 'File 1.': hang() })[prompt] ?? 'Done.',
  )
  const run = await w.baton.workflow(fanOut(40), { id: 'r' })
  await until(async () => (await w.events('r')).filter(({ type }) => type === 'workflow.answer').length === 38)
  const seen = { after: (await w.ui.read('runs/r')).seq, status: 'running', working: ['r.2'] }
  expect(idsOf(await w.ui.read('runs/r/changes', seen))).toEqual(['r.2'])

  held.open()
  await until(async () => (await w.baton.summary('r')).agents.completed === 39)
  const changes = await w.ui.read('runs/r/changes', seen)
  expect(changes.tasks.filter(({ parent }) => parent)).toMatchObject([
    { id: 'r.1', status: 'completed' },
    { id: 'r.2', activity: 'thinking' },
  ])
  expect(changes.seq).toBeGreaterThan(seen.after)

  await w.ui.read('runs/r/pause', {})
  await run.result
  expect(await w.ui.read('runs/r/changes', { ...seen, after: changes.seq })).toEqual(await w.ui.read('runs/r'))
})

sandboxTest('a transcript is read on from its cursor, and a call is given again with its result', async () => {
  const steps = [
    toolCall('read', { path: 'README.md' }),
    toolCall('bash', { command: 'echo hi', escalate: 'why not' }),
    'Bye.',
  ]
  const w = await dashboardWorld(({ step }) => steps[step])
  const run = await w.baton.run('Go.', { id: 'r', approvals: 'wait' })
  await until(async () => (await w.baton.summary('r')).questions)
  const first = await w.ui.read('tasks/r/transcript?last=2')
  expect(first).toMatchObject({ earlier: 2, entries: [{ tool: 'bash' }, { type: 'question' }] })
  expect(first.entries[0].result).toBeUndefined()

  await w.ui.read('tasks/r/deny', {})
  await run.result
  const next = await w.ui.read(`tasks/r/transcript?after=${first.after}`)
  expect(next.entries[0]).toMatchObject({ id: first.entries[0].id, result: { error: true } })
  expect(next.entries.map(({ type }) => type)).toEqual(['call', 'question', 'answer', 'reply', 'ending'])
  expect((await w.ui.read(`tasks/r/transcript?after=${next.after}`)).entries).toEqual([])
})

test('the history adds up to the ledger, and a crash ends a shift at its last event', async () => {
  const w = await dashboardWorld(({ step }) => (step ? hang() : toolCall('read', { path: 'README.md' })))
  const owner = w.spawn(['run', 'Go.', '--id', 'r'])
  await until(() => w.model.requests.length === 2)
  await owner.kill()
  const before = await w.ui.read('runs/r/history')
  const lastAt = (await w.events('r')).at(-1).at
  w.model.script = () => 'Done.'
  const { usage } = await w.resume('r')

  const after = await w.ui.read(`runs/r/history?after=${before.seq}`)
  expect(after.shifts).toMatchObject([{ at: lastAt, working: false }, { working: true }, { working: false }])
  const tokens = [...before.spending, ...after.spending].reduce((sum, point) => sum + point.tokens, 0)
  expect(tokens).toBe(usage.inputTokens + usage.outputTokens)
})

test('thinning keeps the totals and the order, in a bounded number of points', () => {
  const amounts = fc.array(fc.nat(1000), { maxLength: 5000, size: 'max' })
  const property = fc.property(amounts, (each) => {
    const points = thinned(each.map((tokens, at) => ({ at, tokens, usd: 0 })))
    expect(points.length).toBeLessThanOrEqual(401)
    let sum = 0
    const totals = each.map((tokens) => (sum += tokens))
    sum = 0
    expect(points.map(({ tokens }) => (sum += tokens))).toEqual(points.map(({ at }) => totals[at]))
    expect(points.at(-1)?.at ?? -1).toBe(each.length - 1)
  })
  fc.assert(property, { seed: 7, numRuns: 30 })
})

sandboxTest('each round of a goal keeps its own claim, checks, verdicts and findings', async () => {
  const worker = eachRound(
    (round) => [[write('notes')], [CLAIM], [write('sum.sh', 'echo 5'), CLAIM], [FIX, CLAIM]][round - 1],
  )
  const w = await withDashboard(
    await goalWorld({ worker, verifier: inOrder(verdict('fail', 'It is a constant.'), verdict('pass')) }),
  )
  await w.goal()
  expect(await w.ui.read('tasks/g/rounds')).toMatchObject([
    { number: 1, outcome: 'unclaimed', checks: [{ passed: false }] },
    {
      outcome: 'rejected',
      claim: { kind: 'complete' },
      checks: [{ passed: false }],
      verdicts: [],
      findings: [expect.stringContaining('test/sum.sh')],
    },
    {
      outcome: 'rejected',
      checks: [{ passed: true }],
      verdicts: [{ verdict: 'fail' }],
      findings: ['It is a constant.'],
    },
    { outcome: 'accepted', checks: [{ passed: true }], verdicts: [{ verdict: 'pass' }], findings: [] },
  ])
})
