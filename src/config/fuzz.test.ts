import fs from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { temporaryFolder } from '../../test/world.ts'
import { BatonError } from '../kernel/errors.ts'
import { DEFAULTS } from './defaults.ts'
import { configOf } from './load.ts'
import { configSchema } from './schema.ts'

const SEEDED = { seed: 1, numRuns: 2000 }
const AMOUNTS = ['budgetUsd', 'budgetTokens', 'budgetTime', 'concurrency', 'maxAgents', 'maxDepth', 'maxSteps']

const key = fc.constantFrom(...Object.keys(configSchema.shape), '__proto__', 'constructor', 'Sandbox')
const value = fc.oneof(
  fc.constantFrom('full-access', 'read-only', 'wait', 'refuse', 'none', 'NONE', true, false, null, 0, -1, 1e308),
  fc.stringMatching(/^\$?[\d._, ]{1,5}(k|m|h|ms|e9|constructor)?$/),
  fc.nat(2000),
  fc.jsonValue({ maxDepth: 2 }),
)
const json = fc.array(fc.tuple(key, value), { maxLength: 2 }).map((pairs) => JSON.stringify(Object.fromEntries(pairs)))

/** Loads these bytes as an untrusted repository's config. Gives nothing if they are refused, as they should be, by name. */
function loader() {
  const folder = temporaryFolder()
  const file = `${folder}/.baton/config.json`
  fs.mkdirSync(`${folder}/.baton`)
  fs.writeFileSync(file, '')
  return (bytes) => {
    try {
      return configOf(`${folder}/home`, { folders: [folder], read: () => Buffer.from(bytes), trusted: false }).config
    } catch (error) {
      expect(error).toBeInstanceOf(BatonError)
      expect(error.message).toContain(file)
    }
  }
}

test('whatever an untrusted config holds, it is refused or allows no more than the defaults', () => {
  const load = loader()
  const damaged = fc.tuple(json, fc.nat(40), fc.uint8Array({ maxLength: 2 })).map(([text, at, bytes]) => {
    return Buffer.concat([Buffer.from(text.slice(0, at)), bytes, Buffer.from(text.slice(at + 1))])
  })
  let narrowed = 0
  const narrows = (bytes) => {
    const config = load(bytes) ?? {}
    narrowed += Object.keys(config).length
    const { sandbox, network, approvals, ...rest } = config
    expect([sandbox === 'full-access', network === true, approvals === 'wait']).not.toContain(true)
    for (const [name, amount] of Object.entries(rest)) {
      expect(AMOUNTS).toContain(name)
      expect(amount ?? Infinity).toBeLessThanOrEqual(DEFAULTS[name] ?? Infinity)
    }
  }
  fc.assert(fc.property(fc.oneof(json, damaged), narrows), SEEDED)
  expect(narrowed).toBeGreaterThan(20)
})

test('a byte order mark and CRLF change nothing', () => {
  const load = loader()
  const same = (text) => void expect(load(`\ufeff${text.replace('{', '{\r\n')}\r\n`)).toEqual(load(text))
  fc.assert(fc.property(json, same), { ...SEEDED, numRuns: 300 })
})
