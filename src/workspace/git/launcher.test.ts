import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { range, temporaryFolder, until } from '../../../test/world.ts'
import { orNothing } from '../paths.ts'
import { launcherFor } from './launcher.ts'

function launcher() {
  const folder = temporaryFolder()
  const closing = new AbortController()
  onTestFinished(() => closing.abort())
  const launch = launcherFor({ PATH: process.env.PATH, HOME: folder }, closing.signal)
  const usual = { env: {}, input: Buffer.alloc(0), timeoutMs: 60_000, maxBytes: 1e9, scratchPath: () => `${folder}/in` }
  const run = (argv, options = {}) => launch({ ...usual, argv, ...options })
  const printed = async (script, options = {}) => `${(await run(['sh', '-c', script], options)).stdout}`.trim()
  return { folder, run, printed, closing }
}

const isAlive = (pid) => orNothing(() => process.kill(Number(pid), 0))

test('arguments and variables reach the program as they are, and variables reach no later one', async () => {
  const { run, printed } = launcher()
  const words = ["it's", '$(echo x) `echo y` $HOME', 'a\nb; }', '\\', '*', '', 'ünï', '%s']
  const { stdout } = await run(['sh', '-c', 'printf "%s|" "$WORD" "$@"', 'sh', ...words], { env: { WORD: "'$x" } })
  expect(`${stdout}`).toBe(["'$x", ...words, ''].join('|'))
  expect(await printed('echo "[$WORD]"')).toBe('[]')
  await expect(run(['echo', 'a\0b'])).rejects.toThrow(/NUL/)
})

test.each([
  ['no', Buffer.alloc(0)],
  ['a short', Buffer.from([45, ...range(256), 0, 49, 92, 110])],
  ['a long', randomBytes(1_000_000)],
])('%s input comes back byte for byte, and leaves no file', async (_, input) => {
  const { run, folder } = launcher()
  expect((await run(['cat'], { input })).stdout.equals(input)).toBe(true)
  expect(fs.readdirSync(folder)).toEqual([])
})

test('a failure gives its status and its words, and the same shell runs the next command', async () => {
  const { run, printed } = launcher()
  const shell = await printed('echo $PPID')
  const exit = await run(['sh', '-c', 'printf out; printf "one\n2" >&2; exit 3'], { input: Buffer.from('unread') })
  expect(exit).toEqual({ status: 3, stdout: Buffer.from('out'), stderr: 'one\n2' })
  expect(await printed('echo $PPID')).toBe(shell)
})

test('commands run side by side, each with its own output', async () => {
  const { printed } = launcher()
  const meet = (n) => printed(`cd; touch ${n}; until [ -e 0 -a -e 1 -a -e 2 ]; do sleep 0.01; done; echo ${n}`)
  expect(await Promise.all(range(3, meet))).toEqual(['0', '1', '2'])
})

test('a program that takes too long or prints too much is stopped, and the next one works', async () => {
  const { run, printed } = launcher()
  expect((await run(['sleep', '60'], { timeoutMs: 20 })).status).toBeUndefined()
  const { status, stdout } = await run(['yes'], { maxBytes: 100 })
  expect([status, stdout.length > 100]).toEqual([undefined, true])
  expect(await printed('echo next')).toBe('next')
})

test('a shell that was killed while it had nothing to do is replaced', async () => {
  const { printed } = launcher()
  const shell = Number(await printed('echo $PPID'))
  process.kill(shell, 'SIGKILL')
  await until(() => !isAlive(shell))
  expect(await printed('echo next')).toBe('next')
})

test('two shells wait for the run’s next command, and none is left once it has closed', async () => {
  const { printed, closing } = launcher()
  const shells = await Promise.all(range(5, () => printed('echo $PPID')))
  await until(() => shells.filter(isAlive).length === 2)
  expect(shells).toContain(await printed('echo $PPID'))
  closing.abort()
  shells.push(await printed('echo $PPID'))
  await until(() => !shells.some(isAlive))
})
