import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { temporaryFolder, until, world } from '../../../test/world.ts'
import { CTRL_C, terminal } from '../terminal.cases.ts'

test.each([
  ['as this machine is', false],
  ['with no working sandbox', true],
])('the demo shows a kill survived and a false claim caught, and leaves nothing: %s', async (_, broken) => {
  const w = await world()
  const [TMPDIR, programs] = [temporaryFolder(), temporaryFolder()]
  if (broken) fs.writeFileSync(path.join(programs, 'bwrap'), '#!/bin/sh\nexit 1\n', { mode: 0o755 })
  const { code, out } = await w.spawn(['demo'], { env: { TMPDIR, PATH: `${programs}:${w.env.PATH}` } }).done
  expect(out).toMatch(
    /scripted.*0 of 6 pass.*interrupted.*6 of 6 pass.* 3 {2}repeated, of 3.*hard-coded.*Verified in round 3/s,
  )
  if (broken) expect(out).toMatch(/without a sandbox/)
  expect([code, fs.readdirSync(TMPDIR), w.model.requests, await w.baton.list()]).toEqual([0, [], [], []])
})

test.each([
  ['Ctrl-C', (t) => t.type(CTRL_C), 130],
  ['closing the window', (t) => t.hangUp(), 129],
])('%s ends the demo, and leaves nothing', async (_, stop, code) => {
  const TMPDIR = temporaryFolder()
  const t = terminal(await world(), ['demo'], { env: { TMPDIR } })
  await until(() => t.raw.includes('phase Fix'))
  stop(t)
  expect(await t.done).toBe(code)
  expect(fs.readdirSync(TMPDIR)).toEqual([])
})
