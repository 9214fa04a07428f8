import { expect, test } from 'vitest'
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

test("a folder's name stays a string", () => {
  expect(profile([['/a") (b\\', 'write']])).toContain('(allow file-write* (subpath "/a\\") (b\\\\"))')
})

test('only loopback is open without --network', () => {
  expect(profile([]).at(-1)).toBe('(allow network-outbound (remote ip "localhost:*"))')
  expect(profile([], true).at(-1)).toContain('(remote ip)')
})
