import { expect, test } from 'vitest'
import { ON_A_WORKER } from '../agent/prompts.ts'
import { instructionsFor } from '../vendors/prompts.ts'

test('a vendor’s agent is told that ignored files do not travel, if its run is with the workers', () => {
  const task = { record: { parent: null }, spec: { guides: false } }
  const told = (settings) => instructionsFor({ task, services: { settings }, place: { cwd: '/here' } }, []).instructions
  expect([told({ cluster: {} }), told({})].map((text) => text.includes(ON_A_WORKER))).toEqual([true, false])
})
