import { expect, test } from 'vitest'
import { DEFAULTS } from '../config/defaults.ts'
import { LIMITS } from '../kernel/limits.ts'
import { admit } from './ceiling.ts'

const asked = { ...DEFAULTS, cwd: '/theirs', limits: LIMITS }
const machine = { sandbox: 'full-access', network: true, config: {}, env: {}, agents: [] }

test('no run gets the worker’s login to the database, even under full access', () => {
  const env = { PGPASSWORD: 'secret', PGPASSFILE: '/secret', LANG: 'C' }
  expect(admit({ ...asked, sandbox: 'full-access' }, { ...machine, env }, '/checkout').env).toEqual({ LANG: 'C' })
})

test('a limit in the worker’s config goes before the run’s, and the run keeps its others', () => {
  const limits = { ...LIMITS, takeovers: 1000, checkpointMs: 5 }
  const { settings } = admit({ ...asked, limits }, { ...machine, config: { limits: { takeovers: 3 } } }, '/checkout')
  expect(settings.limits).toMatchObject({ takeovers: 3, checkpointMs: 5 })
})
