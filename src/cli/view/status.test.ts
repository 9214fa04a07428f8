import fc from 'fast-check'
import { expect, test } from 'vitest'
import { range, world } from '../../../test/world.ts'
import { NO_USAGE } from '../../kernel/values.ts'
import { compact, dollars, duration } from '../../library/words.ts'
import { httpError, toolCall } from '../../testing/index.ts'
import { clip, paragraph, widthOf } from './fit.ts'
import { paint } from './line.ts'
import { liveLines, statusLines } from './status.ts'

const text = (lines) => lines.map((line) => paint(line, false)).join('\n')
const tokens = (count) => ({ ...NO_USAGE, inputTokens: count })

function runOf(kind, children, root = {}) {
  const common = { reason: null, usage: NO_USAGE, createdAt: 0, startedAt: 0, status: 'running' }
  const tasks = children.map((more, n) => ({
    ...{ ...common, id: `r.${n + 1}`, parent: 'r', kind: 'agent', label: `task ${n + 1}` },
    ...more,
  }))
  return {
    ...{ ...common, run: 'r', kind, label: 'sample', result: null, questions: 0, updatedAt: Date.now(), liveMs: 0 },
    ...{ agents: { total: tasks.length, completed: 0, failed: 0 }, budget: { tokens: null, usd: null, timeMs: null } },
    tasks: [{ ...common, id: 'r', parent: null, kind, label: 'sample', ...root }, ...tasks],
  }
}

const done = { status: 'completed', endedAt: 1 }
const queued = { status: 'waiting', activity: 'a slot', startedAt: undefined }
const failed = { status: 'failed', endedAt: 1, reason: { code: 'x', message: 'It broke.' } }

const words = fc
  .array(fc.constantFrom('a', 'word ', '日本語', '👩‍👩‍👧', 'é', '\n', '\t', '\x1b[2J'), { maxLength: 60, size: 'max' })
  .map((parts) => parts.join(''))

test('the live view fits any window, whatever the run', () => {
  const task = fc.record({
    state: fc.constantFrom(done, queued, failed, {}),
    kind: fc.constantFrom('agent', 'workflow'),
    above: fc.nat(),
    label: words,
    activity: words,
    phase: fc.option(fc.nat(30).map(String), { nil: undefined }),
  })
  const sizes = [fc.integer({ min: 20, max: 200 }), fc.integer({ min: 1, max: 50 })]
  const fits = (tasks, width, height) => {
    const parentOf = (above, n) => (above % 2 || !n ? 'r' : `r.${(above % n) + 1}`)
    const children = tasks.map(({ state, above, ...rest }, n) => ({ ...rest, ...state, parent: parentOf(above, n) }))
    const lines = liveLines(runOf('workflow', children), { width, frame: 0 }, height)
    expect(lines.length).toBeLessThanOrEqual(height)
    expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(width)
    expect(text(lines).split('\n')).toHaveLength(lines.length)
  }
  fc.assert(fc.property(fc.array(task, { maxLength: 60, size: 'max' }), ...sizes, fits), {
    seed: 1,
    numRuns: 60,
    endOnFailure: true,
  })
})

test('clipping and wrapping count columns, and wrapping loses no character', () => {
  expect(text([clip(['日本語です'], 6)])).toBe('日本…')
  expect(text(paragraph(['- '], 'one two three\n  four five six', 12))).toBe(
    '- one two\n  three\n    four\n    five six',
  )
  const wraps = (given, width) => {
    const lines = paragraph(['> '], given, width)
    expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(width)
    expect(text(lines).replace(/\s/g, '')).toBe(`>${given.replaceAll('\x1b[2J', '').replace(/\s/g, '')}`)
  }
  fc.assert(fc.property(words, fc.integer({ min: 20, max: 90 }), wraps), { seed: 1 })
})

test('when not all fit, questions and failures come before work, and the rest is counted', () => {
  const asks = {
    status: 'waiting',
    activity: 'an approval',
    questions: [{ key: 'k', kind: 'approval', text: 'May I?' }],
  }
  const held = { status: 'waiting', activity: 'the provider' }
  const run = runOf('agent', [
    ...range(500, () => done),
    ...range(99, () => held),
    failed,
    asks,
    ...range(400, () => queued),
  ])
  const shown = text(liveLines(run, { width: 80 }, 10))
  expect(shown).toMatch(/✗ r\.600 .*It broke\./)
  expect(shown).toMatch(/\? r\.601 .*needs your approval/)
  expect(shown).toContain('… 95 waiting for the provider, 400 queued, 500 completed')
  expect(text(statusLines(run, { width: 80 }))).toMatch(/May I\?\n {2}baton approve r\.601/)
  expect(text(statusLines(run, { width: 80 }, true)).match(/ task \d+/g)).toHaveLength(1001)
})

test('of many phases the last ones are shown, and a replaced attempt is not', () => {
  const phases = range(100, (n) => ({ ...done, phase: `Round ${n}` }))
  const run = runOf('workflow', [...phases, { ...failed, replaced: true, phase: 'Last' }, { phase: 'Last' }])
  const shown = text(liveLines(run, { width: 80 }, 20))
  expect(shown).toMatch(/… 92 completed\n.*Round 92 .*Last .* 0\/1\n.*r\.102 /s)
  expect(shown).not.toContain('It broke.')
})

const goal = {
  ...{ objective: 'Port the parser', phase: 'working', rounds: 3, maxRounds: 50, rejections: 2 },
  criteria: ['Every test passes'],
  checklist: [
    { text: 'Lexer', done: true },
    { text: 'Grammar', done: false },
  ],
  checks: [{ command: 'npm test', passed: false, exitCode: 1, timedOut: false, output: '2 failing' }],
  verdicts: [{ task: 'r.2', verdict: 'fail', evidence: 'parse() is a stub', findings: [] }],
  findings: ['Write parse()'],
  spend: {},
}

test('a goal shows its criteria, checklist, rounds, checks, verdicts and spend by role', () => {
  const helpers = [
    { goalRole: 'worker', usage: tokens(12_000) },
    { goalRole: 'verifier', usage: tokens(300), ...done },
  ]
  const run = runOf('goal', helpers, { goal })
  const shown = text(statusLines(run, { width: 80 }))
  for (const part of [
    'Goal round 3 of 50, working · 2 claims rejected\n  Port the parser',
    '1. Every test passes',
    'Checklist 1/2\n  ✓ Lexer\n  ○ Grammar',
    '✗ npm test (exit 1)\n    │ 2 failing',
    '✗ r.2 fail: parse() is a stub',
    '- Write parse()',
    'worker    12k tokens\n  verifier  300 tokens',
  ])
    expect(shown).toContain(part)
  expect(text(liveLines(run, { width: 80 }, 24))).toMatch(/round 3 of 50.*1\/2 Grammar.*npm test.*Write parse/s)
})

test('a result that only the worker vouches for says so', () => {
  const ended = (verified) => ({ ...runOf('goal', []), ...done, result: { summary: 'Ported.', rounds: 2, verified } })
  expect(text(statusLines(ended(false), { width: 80 }))).toMatch(/r completed, not verified.*Result\n {2}Ported\.$/s)
  expect(text(statusLines(ended(true), { width: 80 }))).toContain('r verified')
})

test('figures are short, and a cost never reads as nothing', () => {
  expect([999, 1000, 4150, 12_400, 999_600, 1_250_000_000].map(compact).join(' ')).toBe('999 1k 4.2k 12k 1M 1.3B')
  expect([0, 0.001, 3.2].map(dollars).join(' ')).toBe('$0.00 <$0.01 $3.20')
  expect([-5, 9999, 59_999, 60_000, 3_720_000].map(duration).join(', ')).toBe('0.0s, 9.9s, 59s, 1m 00s, 1h 02m')
})

test('a long path keeps its file’s name', () => {
  const run = runOf('agent', [{ label: 'fix packages/app/src/components/forms/Address.tsx' }])
  expect(text(liveLines(run, { width: 80 }, 24))).toContain('r.1 fix …/forms/Address.tsx ')
})

test('a large run looks the same from its condensed status as from all its tasks', async () => {
  const script = `for (const name of ['one', 'two']) {
    phase(name)
    await parallel(Array.from({ length: 150 }, (_, n) => () => agent(name + ' ' + n)))
  }`
  const w = await world(({ prompt }) => (prompt === 'one 120' ? httpError(422) : { usage: tokens(100), text: 'ok' }))
  await (await w.baton.workflow({ script }, { id: 'r', budgetTokens: 20_000 })).result
  const [whole, condensed] = [await w.baton.status('r'), await w.baton.status('r', { condensed: true })]
  expect([whole.tasks.length, condensed.tasks.length < 30]).toEqual([301, true])
  const shown = text(statusLines(condensed, { width: 100 }))
  expect(shown).toBe(text(statusLines(whole, { width: 100 })))
  expect(shown).toMatch(/149\/150 · 1 failed.*one 120.*queued/s)
})

test('a large goal’s spend by role counts every subagent, also in a condensed status', async () => {
  const delegations = range(210, () => toolCall('subagent', { prompt: 'Look.' }))
  const w = await world(({ prompt, step }) => {
    if (prompt === 'Look.') return { usage: tokens(100), text: 'ok' }
    return step ? httpError(401) : delegations
  })
  await (await w.baton.goal('Go.', { id: 'r', plan: false })).result
  const [whole, condensed] = [await w.baton.status('r'), await w.baton.status('r', { condensed: true })]
  expect(whole.tasks.length).toBe(212)
  expect(text(statusLines(condensed, { width: 100 }))).toBe(text(statusLines(whole, { width: 100 })))
})
