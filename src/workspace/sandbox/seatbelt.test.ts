import fs from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { site } from '../../../test/workspace.ts'
import { createPolicies } from '../permissions/policy.ts'
import { createSite } from '../site.ts'
import { seatbeltProfile } from './seatbelt.ts'

const profile = (rules, network = false) =>
  seatbeltProfile({ rules: new Map(rules), cwd: '/w', temp: '/t', network, graceMs: 0 }).split('\n')

test('a deeper rule comes later, so that it wins', () => {
  const lines = profile([
    ['/w/a/home/tree', 'write'],
    ['/w/a/home', 'hidden'],
    ['/w', 'write'],
  ])
  expect(lines.filter((line) => /file-write\*( \(subpath|\))/.test(line))).toEqual([
    '(deny file-write*)',
    '(allow file-write* (subpath "/w"))',
    '(deny file-write* (subpath "/w/a/home"))',
    '(allow file-write* (subpath "/w/a/home/tree"))',
  ])
  expect(lines).toContain('(deny file-read-data (subpath "/w/a/home"))')
  expect(lines).toContain('(deny file-write-unlink (literal "/w/a"))')
})

test('names that do not exist and links are refused as they are, with nothing added to the repository', () => {
  const s = site({ files: { 'shared/a': '' } })
  fs.symlinkSync('shared', `${s.root}/.claude`)
  const onMac = createSite({ settings: s.workspace.settings, home: s.home, run: 'run', env: s.env })
  onMac.sandbox.now = () => ({ kind: 'seatbelt' })
  onTestFinished(() => onMac.watchdog.close())
  const before = fs.readdirSync(`${s.root}/.git`)

  const policy = createPolicies(onMac)({ root: s.root, cwd: s.root, mode: 'workspace-write' })
  const lines = profile(policy.forProcess({ writable: [], readable: [] }))
  for (const name of ['.git/commondir', '.git/config.worktree', '.git/modules', '.claude', 'shared'])
    expect(lines).toContain(`(deny file-write* (subpath "${s.root}/${name}"))`)
  expect(fs.readdirSync(`${s.root}/.git`)).toEqual(before)
})

test("a folder's name stays a string", () => {
  expect(profile([['/a") (b\\', 'write']])).toContain('(allow file-write* (subpath "/a\\") (b\\\\"))')
})

test('only loopback is open without --network', () => {
  expect(profile([]).at(-1)).toBe('(allow network-outbound (remote ip "localhost:*"))')
  expect(profile([], true).at(-1)).toContain('(remote ip)')
})
