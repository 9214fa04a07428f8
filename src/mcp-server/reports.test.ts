import { expect, test } from 'vitest'
import { range, world } from '../../test/world.ts'
import { LIMITS } from '../kernel/limits.ts'
import { httpError } from '../testing/index.ts'
import { listReport, statusReport } from './reports.ts'

test('the status of a thousand agents is small, names the failures, and gives all of a long result in pages', async () => {
  const w = await world(({ prompt }) => (prompt === '900' ? httpError(400) : `${prompt} ${'😀'.repeat(20)}`))
  const script = 'return parallel(Array.from({ length: 1000 }, (_, n) => () => agent(String(n))))'
  const handle = await w.baton.workflow({ script }, { id: 'r' })
  await handle.result
  const run = await handle.status()

  const report = statusReport(run, LIMITS)
  expect(JSON.stringify(report).length).toBeLessThan(24_000)
  expect(report).toMatchObject({ agents: { total: 1000, failed: 1 }, tasksOmitted: 981 })
  expect(report.tasks[1]).toMatchObject({ id: 'r.901', status: 'failed' })

  const pages = []
  for (let offset = 0; offset >= 0; ) {
    const { result, resultCut } = statusReport(run, { ...LIMITS, mcpPageChars: 1001 }, offset)
    pages.push(result)
    offset = Number(/offset (\d+)/.exec(resultCut)?.[1] ?? -1)
  }
  expect(pages.every((page) => page.isWellFormed())).toBe(true)
  expect(JSON.parse(pages.join(''))).toEqual(run.result)
})

test('a list has no results, and says how to read on', async () => {
  const w = await world(() => 'A long result.')
  const summary = await w.run('Go.')
  const runs = range(25, (n) => ({ ...summary, run: `r${n}` }))
  expect(listReport(runs, LIMITS).next).toContain('offset 20')
  expect(JSON.stringify(listReport(runs, LIMITS))).not.toContain('A long result.')
  expect(listReport(runs, LIMITS, 20)).toMatchObject({
    runs: range(5, (n) => ({ run: `r${20 + n}` })),
    next: undefined,
  })
})
