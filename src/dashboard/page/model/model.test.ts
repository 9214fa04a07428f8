import { expect, test } from 'vitest'
import { range } from '../../../../test/world.ts'
import { bandsOf } from './bands.ts'
import { clockOf, ticksOf, timeOf } from './clock.ts'
import { linesOf } from './patch.ts'
import { standingOf } from './states.ts'
import { pathTo, rowsOf } from './tree.ts'

const ROOT = { id: 'r', parent: null, kind: 'workflow', status: 'running', startedAt: 0, phases: ['A', 'B', 'C'] }
const task = (n, more) => ({ id: `r.${n}`, parent: 'r', kind: 'agent', status: 'completed', startedAt: 0, ...more })
const TASKS = [
  ROOT,
  task(1, { phase: 'A' }),
  ...range(13, (n) => task(n + 2, { phase: 'B' })),
  task(15, { phase: 'B', status: 'running' }),
  task(16, { phase: 'B', status: 'failed' }),
  task(17, { parent: 'r.1', label: 'deep' }),
]
const idsOf = (rows) => rows.map(({ id }) => id)

test('in a large tree trouble comes first, a phase that went well is folded, and one to come is listed', () => {
  const ids = idsOf(rowsOf(TASKS, {}))
  expect(ids.slice(0, 6)).toEqual(['r', 'r/A', 'r/B', 'r.16', 'r.15', 'r.2'])
  expect(ids.at(-1)).toBe('r/C')
})

test('a filter and a link each reach a task that is folded away', () => {
  expect(idsOf(rowsOf(TASKS, {}, ({ label }) => label === 'deep'))).toEqual(['r', 'r/A', 'r.1', 'r.17'])
  const folds = Object.fromEntries(pathTo(TASKS, 'r.17').map((id) => [id, true]))
  expect(idsOf(rowsOf(TASKS, folds))).toContain('r.17')
})

test('a pause takes no working time', () => {
  const shifts = [
    [10, true],
    [20, false],
    [1000, true],
  ].map(([at, working]) => ({ at, working }))
  const clock = clockOf(shifts, 5, 1030)
  expect([clock.at(), clock.breaks]).toEqual([40, [10]])
  expect([timeOf(clock, { startedAt: 15, endedAt: 1010 }), timeOf(clock, { startedAt: 15 })]).toEqual([15, 35])
})

test('an axis has round ticks that fit, however long the run', () => {
  expect(ticksOf(34_000, 8)).toEqual(range(7, (n) => n * 5000))
  expect(ticksOf(400 * 864e5, 8).length).toBeLessThanOrEqual(9)
})

test('tasks that overlap take different lanes, and a child is in its parent’s phase', () => {
  const times = [
    [0, 10],
    [5, 20],
    [10, 30],
  ].map(([startedAt, endedAt], n) => task(n + 1, { phase: 'A', startedAt, endedAt }))
  const bands = bandsOf([ROOT, ...times, task(4, { parent: 'r.2', startedAt: 20 })], clockOf([], 0, 40))
  expect(bands.map(({ title, lanes }) => [title, lanes.map((bars) => bars.map((bar) => bar.task.id))])).toEqual([
    [
      'A',
      [
        ['r.1', 'r.3'],
        ['r.2', 'r.4'],
      ],
    ],
  ])
})

test('a patch’s content is never taken for its headers', () => {
  const patch = [
    'diff --git a/a b/c.sql b/a b/c.sql',
    'index 1..2',
    '--- a/x',
    '+++ b/x',
    '@@ -4,2 +7,2 @@',
    '--- old\r',
    '+++ new',
    ' diff --git a/y b/y',
    '\\ No newline at end of file',
    '',
  ]
  expect(linesOf(patch.join('\n'))).toEqual([
    { kind: 'file', text: 'a b/c.sql' },
    { kind: 'hunk', text: '@@ -4,2 +7,2 @@' },
    { kind: 'removed', text: '-- old', before: 4 },
    { kind: 'added', text: '++ new', after: 7 },
    { kind: 'same', text: 'diff --git a/y b/y', before: 5, after: 8 },
    { kind: 'note', text: '\\ No newline at end of file' },
  ])
})

test('a run does not read as plain success if agents failed or nobody verified it', () => {
  const run = { status: 'completed', kind: 'workflow', questions: 0, agents: { failed: 0 }, result: null }
  const unverified = { summary: '', rounds: 2, verified: false }
  expect(standingOf({ ...run, agents: { failed: 2 } })).toEqual({ state: 'failed', text: 'Done, 2 failed' })
  expect(standingOf({ ...run, result: unverified }).text).toBe('Completed, not verified')
})
