import fs from 'node:fs'
import { expect, test } from 'vitest'
import { until, world } from '../../test/world.ts'
import { hang } from '../testing/index.ts'

test('gc removes the lock files of dead owners, and leaves those of living ones and of ones that are just starting', async () => {
  const w = await world(() => hang())
  const locks = () => fs.readdirSync(`${w.home}/owners`).sort()
  await w.baton.run('Go.', { id: 'living' })
  const [living] = locks()
  const killed = w.spawn(['run', 'Go.', '--id', 'killed'])
  await until(() => w.model.requests.length === 2)
  await killed.kill()
  for (const name of ['old', 'starting']) w.write(`${w.home}/owners/${name}`, '')
  for (const name of ['old', living]) fs.utimesSync(`${w.home}/owners/${name}`, 1, 1)

  await w.baton.gc({ dryRun: true })
  expect(locks()).toHaveLength(4)
  await w.baton.gc()
  expect(locks()).toEqual([living, 'starting'].sort())
  expect((await w.baton.summary('killed')).status).toBe('interrupted')
})
