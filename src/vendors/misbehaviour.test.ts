// The other half of the contract: what becomes of a program that hangs, crashes or prints nonsense.
import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { VENDOR_KEY } from '../../test/vendor-setup.mjs'
import { standInWorld } from '../../test/vendors.ts'
import { uniqueSleep } from '../../test/workspace.ts'
import { until } from '../../test/world.ts'

const isAlive = (pid) => {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

describe.each([
  ['claude-code', 'claude'],
  ['codex', 'codex'],
  ['acp:agent', 'agent'],
])('%s', (agent, command) => {
  test('lines and events that Baton does not know are passed over', async () => {
    const w = await standInWorld()
    expect(await w.run('{garbage}', { agent })).toMatchObject({ status: 'completed', result: 'Done.' })
  })

  test("an answer with Unicode's line separator in it arrives whole", async () => {
    const w = await standInWorld()
    expect((await w.run(`{say ${encodeURIComponent('a\u2028b')}}`, { agent })).result).toBe('a\u2028b')
  })

  test('after one crash it is started again on its session, and told so', async () => {
    const w = await standInWorld()
    expect(await w.run('{stumble}', { agent, id: 'r' })).toMatchObject({ result: 'Done.' })
    expect((await w.events('r')).filter(({ type }) => type === 'vendor.session')).toHaveLength(1)
    expect(w.starts().map(({ prompt }) => prompt.includes('cut off'))).toEqual([false, true])
  })

  test('a second crash fails the agent, keeping its words and no key', async () => {
    const w = await standInWorld()
    const run = await w.run('{crash}', { agent, id: 'r' })
    expect(run).toMatchObject({ status: 'failed', result: 'Half done.', reason: { code: 'vendor' } })
    expect(run.reason.message).toMatch(/code 9.*out of memory/)
    expect(JSON.stringify(await w.events('r'))).not.toContain(VENDOR_KEY)
  })

  test('exiting 0 with no result is no success', async () => {
    const w = await standInWorld()
    const { status, reason } = await w.run('{vanish}', { agent })
    expect([status, reason.message]).toEqual(['failed', expect.stringContaining('before it had answered')])
  })

  test('one that stays silent is ended, and pauses the run', async () => {
    const w = await standInWorld({ vendorSilenceMs: 300 })
    const run = await w.run('{hang}', { agent })
    expect(run).toMatchObject({ status: 'paused', reason: { message: expect.stringContaining('said nothing') } })
    expect(w.starts().filter(({ pid }) => isAlive(pid))).toEqual([])
  })

  test('one that answers and does not exit is ended before its task is', async () => {
    const w = await standInWorld()
    const handle = await w.baton.run('{linger}', { agent })
    const aliveAtEnding = []
    handle.subscribe(({ type }) => type === 'ended' && aliveAtEnding.push(isAlive(w.starts()[0].pid)))
    expect((await handle.result).result).toBe('Done.')
    expect(aliveAtEnding).toEqual([false])
  })

  test('cancelling ends it and its commands, though they ignore SIGTERM', async () => {
    const w = await standInWorld()
    const sleep = uniqueSleep()
    const handle = await w.baton.run(`{stubborn ${sleep.command}}`, { agent })
    await until(sleep.alive)
    await w.baton.cancel(handle.id)
    expect((await handle.result).status).toBe('cancelled')
    expect([sleep.alive(), isAlive(w.starts()[0].pid)]).toEqual([0, false])
  })

  test('one that cannot start pauses the run with its own words, and fails nobody', async () => {
    const w = await standInWorld()
    w.env.STAND_IN = 'old'
    const run = await w.run('Go.', { agent })
    expect(run).toMatchObject({ status: 'paused', agents: { failed: 0 } })
    expect(run.reason.message).toMatch(/unknown option.*up to date/)
  })

  test('one that is missing is refused before the run, with how to install it', async () => {
    const w = await standInWorld()
    fs.rmSync(`${w.bin}/${command}`)
    w.env.PATH = w.bin
    await expect(w.run('Go.', { agent })).rejects.toThrow(/not on PATH\. Install it/)
    expect(await w.baton.list()).toEqual([])
  })
})
