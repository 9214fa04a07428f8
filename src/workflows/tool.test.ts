import { expect, test } from 'vitest'
import { crashSweep } from '../../test/crash.ts'
import { range, world } from '../../test/world.ts'
import { hang, httpError, toolCall } from '../testing/index.ts'

/** The root makes these calls, one a step, and then answers with what it last heard. Other agents echo. */
const rootCalls =
  (...steps) =>
  ({ prompt, step, latest }) => {
    if (prompt === 'Go.') return steps[step] ?? latest
    return prompt === 'slow' ? hang() : prompt === 'bad' ? httpError(400) : `<${prompt}>`
  }
const workflow = (input) => toolCall('workflow', input)

test('a model’s script runs under its run, and it hears of the agents that failed', async () => {
  const w = await world(rootCalls(workflow({ script: 'return pipeline(args, (x) => agent(x))', args: '["a", "bad"]' })))
  const run = await w.run('Go.')
  expect(run.result).toMatch(/\["<a>",null\].*1 of its agents failed/s)
  expect(run.agents).toEqual({ total: 3, completed: 2, failed: 1 })
})

test('a background workflow’s result arrives as a notice', async () => {
  const w = await world(rootCalls(workflow({ name: 'saved', args: 'x', background: true })), {
    '.claude/workflows/saved.js': 'return agent(args)',
  })
  expect((await w.run('Go.')).result).toContain('<x>')
})

test.each([
  [{ script: 'const a = 1\nconst = 2' }, /line 2, column 7/],
  [{ script: "\nconst fs = require('fs')" }, /line 2: .*Use args, sh\(\) or agent\(\)/],
  [{ name: 'nothing' }, /Choose from: deep-research, ralph, review/],
  [{}, /either `script` or `name`/],
])('the error for %j lets a model correct itself', async (input, message) => {
  const w = await world(rootCalls(workflow(input)))
  expect((await w.run('Go.')).result).toMatch(message)
})

test('an agent has at most four workflows live', async () => {
  const five = range(5, () => workflow({ script: "return agent('slow')", background: true }))
  const stops = range(4, (n) => toolCall('task_stop', { id: `r.${n + 1}` }))
  const w = await world(rootCalls(five, stops))
  const handle = await w.baton.run('Go.', { id: 'r' })
  for await (const event of handle.events())
    if (event.type === 'agent.result' && event.error) {
      expect(event.text).toContain('limits.workflowsPerAgent')
      break
    }
  expect((await handle.status()).tasks.filter(({ kind }) => kind === 'workflow')).toHaveLength(4)
})

test('a run that forbids delegation forbids workflows too', async () => {
  const w = await world(rootCalls(workflow({ script: 'return 1' })))
  expect((await w.run('Go.', { maxDepth: 0 })).result).toContain('--max-depth')
})

test('a model’s workflow is found again after a crash at any commit', async () => {
  const clean = await crashSweep({
    script: rootCalls(workflow({ script: "return agent('a')" })),
    start: (baton, options) => baton.run('Go.', options),
  })
  expect(clean.result).toContain('<a>')
})
