import { expect, test } from 'vitest'
import { needsSandbox } from '../../test/workspace.ts'
import { until, world } from '../../test/world.ts'
import { httpError, toolCall } from '../testing/index.ts'
import { DISARMED, gate, HOSTILE } from './terminal.cases.ts'

needsSandbox()

const fanOut = `
phase('Mend')
log('Starting.')
return (await parallel(Array.from({ length: args.count }, (_, n) => () => agent('file ' + n)))).length`

test('piped progress is one plain line for each thing that happens, and the output is the result alone', async () => {
  const w = await world(undefined, { 'flow.js': fanOut })
  const { code, out, err } = await w.cli('workflow', 'flow.js', '--id', 'r', '--args', '{"count":200}')
  expect([code, out]).toEqual([0, '200\n'])
  const lines = err.trimEnd().split('\n')
  expect(lines.slice(1, 3)).toEqual(['r: phase Mend', 'r: Starting.'])
  expect(lines.filter((line) => /^✓ r\.\d+ file \d+ \(.*tokens\)$/.test(line))).toHaveLength(200)
  expect(lines.at(-1)).toMatch(/^✓ r completed · 200 agents done · /)
  expect(lines.length).toBeLessThan(210)
  expect(err).not.toMatch(/[^\P{Cc}\n]/u)
})

test('the closing summary names the failures and the next command', async () => {
  const w = await world(({ prompt }) => (prompt === 'file 0' ? 'ok' : httpError(400, { message: 'No good' })), {
    'flow.js': fanOut,
  })
  const { code, err } = await w.cli('workflow', 'flow.js', '--id', 'r', '--args', '{"count":9}')
  const summary = err.slice(err.indexOf(' r completed'))
  expect(code).toBe(4)
  expect(summary).toMatch(/1 of 9 agents done · 8 failed/)
  expect(summary).toMatch(/✗ r\.2 file 1: .*No good/)
  expect(summary).toContain('… and 3 more')
  for (const command of ['logs r.2', 'status r --all', 'resume r --retry-failed']) expect(summary).toContain(command)
})

test('an agent’s steps are told while it works, and its words cannot pass for Baton’s', async () => {
  const last = gate()
  const calls = [toolCall('read', { path: 'README.md' })]
  const w = await world(({ step }) => (step ? last : { text: `${HOSTILE}\n✓ r completed`, calls }))
  const cli = w.spawn(['run', 'Go.', '--id', 'r'])
  await until(() => cli.err.includes('r: → read README.md\n'))
  expect(cli.err).toContain(`r: ${DISARMED}\nr: ✓ r completed\n`)
  last.open(HOSTILE)
  expect(await cli.done).toMatchObject({ code: 0, out: `${DISARMED}\n` })
})

test('a piped run that waits for an approval says how to give it', async () => {
  const w = await world(({ step }) => (step ? 'ok' : toolCall('bash', { command: 'true', escalate: 'it must' })))
  const cli = w.spawn(['run', 'Go.', '--id', 'r', '--approvals', 'wait'])
  await until(() => cli.err.includes('baton approve r'))
  await w.baton.approve('r')
  expect((await cli.done).code).toBe(0)
})

test('a paused run says why, and how to go on', async () => {
  const w = await world(() => toolCall('read', { path: 'README.md' }))
  const { code, out, err } = await w.cli('run', 'Go.', '--id', 'r', '--budget-tokens', '1')
  expect([code, out]).toEqual([3, ''])
  expect(err).toMatch(/r paused \(budget\) · [\d.k]+ of 1 tokens.*baton resume r --budget-tokens/s)
})

test('changes that are left in a worktree are pointed out, with the command that takes them', async () => {
  const w = await world(({ step }) => (step ? 'ok' : toolCall('write', { path: 'new.txt', content: 'new' })), {
    'flow.js':
      "await agent('kept', { isolation: 'worktree' }); await agent('merged', { isolation: 'worktree', apply: true })",
  })
  const { err } = await w.cli('workflow', 'flow.js', '--id', 'r')
  expect(err).toContain('To see the changes in 1 worktree: baton diff r\nTo take them: baton apply r --all\n')
  expect((await w.cli('status', 'r')).out).toMatch(
    /r\.1 kept .* 1 file changed in its worktree\n.*r\.2 merged [^a-j]*\n/,
  )
})
