import fs from 'node:fs'
import os from 'node:os'
import { text } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { sandboxTest, site, uniqueSleep } from '../../../test/workspace.ts'
import { range, until, world } from '../../../test/world.ts'
import { toolCall } from '../../testing/index.ts'
import { membersOf } from './tree.ts'

/** Starts a program in a session of its own, as vendors start their commands and as daemons start themselves. */
const detached = (command, env = 'process.env') =>
  `node -e 'child_process.spawn("sh", ["-c", "exec ${command}"], { detached: true, stdio: "ignore", env: ${env} }).unref()'`

describe.each([
  ['workspace-write', sandboxTest],
  ['full-access', test],
])('under %s', (sandbox, test) => {
  const quick = { sandbox, limits: { stopGraceMs: 100 } }

  test('a command gives its exit code, and both streams in order', async () => {
    const { place, root } = site({ sandbox })
    const result = await place.exec('pwd; echo b >&2; echo c > /dev/stdout; echo d > /dev/stderr; cat; exit 3')
    expect(result).toEqual({ exitCode: 3, timedOut: false, output: `${root}\nb\nc\nd\n`, stderr: '' })
    expect(await place.exec('echo a; echo b >&2', { splitOutput: true })).toMatchObject({
      output: 'a\n',
      stderr: 'b\n',
    })
    expect(await place.exec('kill -9 $$')).toMatchObject({ exitCode: 137, output: '' })
  })

  test('a command that outlasts its timeout is stopped', async () => {
    const sleep = uniqueSleep()
    const result = await site(quick).place.exec(sleep.command, { timeoutMs: 50 })
    expect([result.timedOut, result.exitCode > 128, sleep.alive()]).toEqual([true, true, 0])
  })

  test('stopping gives a grandchild SIGTERM and time to act on it, though its parent dies at once', async () => {
    const s = site({ sandbox, limits: { stopGraceMs: 30_000 } })
    const sleep = uniqueSleep()
    const stop = new AbortController()
    const command = `(trap 'sleep 0.2; echo tidy >> log; exit' TERM; ${sleep.command} & wait) & wait`
    const running = s.place.exec(command, { signal: stop.signal })
    await until(() => sleep.alive())
    stop.abort(new Error('enough'))
    await expect(running).rejects.toThrow('enough')
    expect(s.read('log')).toBe('tidy\n')
  })

  test('stopping kills what ignores SIGTERM, holds the pipe or has left the session', async () => {
    const { place } = site(quick)
    const sleep = uniqueSleep()
    const stop = new AbortController()
    const command = `(trap '' TERM; ${sleep.command}) & ${detached(sleep.command)}; ${sleep.command}`
    const running = place.exec(command, { signal: stop.signal })
    await until(() => sleep.alive() === 3)
    stop.abort(new Error('enough'))
    await expect(running).rejects.toThrow('enough')
    expect(sleep.alive()).toBe(0)
  })

  test('what a command leaves running ends with it', async () => {
    const s = site(quick)
    const sleep = uniqueSleep()
    const command = `(trap '' TERM; env -i ${sleep.command}) & ${detached(sleep.command)}; until [ -e go ]; do sleep 0.02; done`
    const running = s.place.exec(command)
    await until(() => sleep.alive() === 2)
    s.write('go')
    expect([(await running).exitCode, sleep.alive()]).toEqual([0, 0])
  })

  test('what a command leaves running gets SIGTERM first', async () => {
    const s = site({ sandbox, limits: { stopGraceMs: 30_000 } })
    const lingering = `(trap 'echo tidy > log; exit' TERM; touch ready; while :; do sleep 0.02; done) &`
    await s.sh(`${lingering} until [ -e ready ]; do sleep 0.02; done`)
    expect(s.read('log')).toBe('tidy\n')
  })

  test("a program's stop ends its descendants in other sessions, even with a cleared environment", async () => {
    const sleep = uniqueSleep()
    const script = `child_process.spawn('/bin/sh', ['-c', 'exec ${sleep.command}'], { detached: true, env: {} })`
    const child = await site(quick).place.spawn(['node', '-e', script], { confine: { writable: [] } })
    await until(() => sleep.alive())
    expect([await child.stop(), await child.exited, sleep.alive()]).toEqual([143, 143, 0])
  })

  test('closing ends every process and refuses new ones', async () => {
    const { place, workspace } = site(quick)
    const sleep = uniqueSleep()
    const running = place.exec(sleep.command)
    await place.spawn(['sh', '-c', sleep.command])
    await until(() => sleep.alive() === 2)
    await workspace.close()
    expect([sleep.alive(), (await running).exitCode]).toEqual([0, 143])
    await expect(place.exec('true')).rejects.toThrow('The run has stopped')
  })

  test('after kill -9 no process and no temporary file is left', async () => {
    const sleep = uniqueSleep()
    const command = `(trap '' TERM; ${sleep.command}) & ${detached(sleep.command)}; exec env -i ${sleep.command}`
    const w = await world(() => toolCall('bash', { command }))
    w.config({ limits: { stopGraceMs: 100 } })
    const TMPDIR = `${w.root}/temp`
    fs.mkdirSync(TMPDIR)
    const scratch = () => fs.readdirSync(TMPDIR).filter((name) => name.startsWith('baton-'))
    const cli = w.spawn(['run', 'Go.', '--sandbox', sandbox], { env: { TMPDIR } })
    await until(() => sleep.alive() === 3)
    expect(scratch()).toHaveLength(1)
    await cli.kill()
    await until(() => sleep.alive() + scratch().length === 0 && w.read('.git/commondir') === undefined)
  })
})

test('a reused pid is not taken for the tree', () => {
  const entry = (pid, parent, session, startedAt, ...marks) => ({
    pid,
    parent,
    session,
    startedAt,
    isZombie: false,
    marks: () => marks,
  })
  const tree = { leader: 10, startedAt: 100, mark: 'm', contained: false }
  const pidsIn = (...processes) => membersOf(tree, processes, new Set(['12@101'])).map(({ pid }) => pid)
  expect(pidsIn(entry(10, 1, 10, 100), entry(11, 10, 11, 101), entry(12, 1, 12, 101))).toEqual([10, 11, 12])
  const daemon = entry(13, 1, 13, 102, 'm')
  expect(pidsIn(entry(10, 1, 10, 500), entry(11, 10, 10, 501), entry(12, 1, 12, 502), daemon)).toEqual([13])
})

test('commands with a timeout take turns, and a background one does not wait', async () => {
  const s = site({ sandbox: 'full-access' })
  const slots = Math.max(4, os.availableParallelism())
  const hold = (index) => s.place.exec(`touch in-${index}; until [ -e go ]; do sleep 0.05; done`, { timeoutMs: 60_000 })
  const entered = () => fs.readdirSync(s.root).filter((name) => name.startsWith('in-')).length
  const running = range(slots + 1, hold)
  await until(() => entered() === slots)

  const stop = new AbortController()
  const queued = s.place.exec('touch never', { timeoutMs: 60_000, signal: stop.signal })
  expect([await s.sh('echo background'), entered()]).toEqual(['background\n', slots])
  stop.abort(new Error('enough'))
  await expect(queued).rejects.toThrow('enough')
  s.write('go')
  await Promise.all(running)
  expect([entered(), s.read('never')]).toEqual([slots + 1, undefined])
})

test('a program gets its input, its own variables and no shell', async () => {
  const { place } = site({ env: { DROPPED: 'x' } })
  const env = { GIVEN: 'given', DROPPED: undefined }
  const child = await place.spawn(['sh', '-c', 'cat; echo "$0 $GIVEN$DROPPED" >&2; exit 4', '$(x) *'], { env })
  child.stdin.end('in')
  expect(await Promise.all([text(child.stdout), text(child.stderr), child.exited])).toEqual(['in', '$(x) * given\n', 4])
})

test('what cannot be started is refused with the cause', async () => {
  const { place, workspace } = site({ sandbox: 'full-access' })
  await expect(place.spawn(['no-such-program'])).rejects.toMatchObject({ code: 'not-found' })
  await expect(workspace.at({ cwd: 'gone' }).exec('true')).rejects.toThrow(/gone does not exist/)
  await expect(place.exec('a\0b')).rejects.toMatchObject({ code: 'invalid' })
  await expect(place.exec(`: ${'x'.repeat(3_000_000)}`)).rejects.toThrow('Put its text in a file')
})
