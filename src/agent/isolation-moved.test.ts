import fs from 'node:fs'
import { expect, test } from 'vitest'
import { cast, requestsOf, resultsOf, subagent } from '../../test/cast.ts'
import { until, world } from '../../test/world.ts'
import { hang, toolCall } from '../testing/index.ts'

test('git works in a worktree that was open when the workspace moved', async () => {
  let reply = hang
  const w = await world(
    cast({ lead: [subagent('child', { isolation: 'worktree' }), 'ok'], child: [() => reply(), 'ok'] }),
  )
  const cli = w.spawn(['run', 'lead', '--id', 'r', '--sandbox', 'full-access'])
  await until(() => requestsOf(w, 'child').length)
  await cli.kill()
  const cwd = `${w.repo} moved`
  fs.renameSync(w.repo, cwd)

  reply = () => toolCall('bash', { command: 'git log --format=%s' })
  expect((await w.resume('r', { cwd })).status).toBe('completed')
  expect(resultsOf(w, 'child')).toEqual(['Start'])
})
