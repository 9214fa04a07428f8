import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { taskOf } from '../../test/cast.ts'
import { sandboxTest, site } from '../../test/workspace.ts'
import { until, world } from '../../test/world.ts'
import { inherit } from '../kernel/scope.ts'
import { toolCall } from '../testing/index.ts'
import { sandboxState } from './index.ts'

const denied = (flag) => expect.objectContaining({ code: 'denied', message: expect.stringContaining(flag) })
const FULL = denied('--sandbox full-access')

describe('file tools', () => {
  test('write in the workspace and nowhere else, and the denial names the flag', () => {
    const { place, at, root } = site()
    expect(place.resolve('new/deep/file', 'write')).toBe(`${root}/new/deep/file`)
    for (const file of ['../beside', `${root}-twin/x`, '~/.profile', 'a/../../x']) {
      expect(() => place.resolve(file, 'write'), file).toThrow(FULL)
    }
    expect(place.resolve('../beside', 'read')).toBe(at('beside'))
  })

  test('judge a link by where it leads, even if nothing is there yet', () => {
    const { place, at, root } = site({ files: { real: 'x' } })
    fs.symlinkSync(at(), `${root}/out`)
    fs.symlinkSync(at('missing'), `${root}/dangling`)
    fs.symlinkSync('real', `${root}/alias`)
    for (const file of ['out/x', 'dangling', 'dangling/x']) expect(() => place.resolve(file, 'write')).toThrow(FULL)
    expect(place.resolve('alias', 'write')).toBe(`${root}/real`)
  })

  test('leave git folders alone, and .baton and .claude once they exist', () => {
    const s = site({ files: { '.baton/config.json': '{}' } })
    for (const file of ['.git/config', '.git/hooks/pre-commit', 'nested/.GIT/config', '.baton/agents/a.md']) {
      expect(() => s.place.resolve(file, 'write'), file).toThrow(FULL)
    }
    expect(s.place.resolve('.gitignore', 'write')).toBeTruthy()
    expect(s.place.resolve('.claude/a', 'write')).toBeTruthy()
    s.write('.claude/settings.json')
    expect(() => s.place.resolve('.claude/a', 'write')).toThrow(FULL)
  })

  test.each([
    ['outside the workspace', {}],
    ['inside the workspace', { home: 'my répo/state' }],
    ["in a workspace that is the user's home", { cwd: 'user', git: false }],
  ])("see only their own run's part of a home %s, and no credentials", (_, layout) => {
    const { place, home, workspace } = site(layout)
    const hidden = ['baton.db', 'baton.db-wal', 'config.json', 'trust.json', 'owners/a', 'output/b/x', 'trees/b/t/x']
    for (const file of [...hidden.map((name) => `${home}/${name}`), '~/.ssh/id_rsa', '~/.config/gh/hosts.yml']) {
      for (const access of ['read', 'write']) expect(() => place.resolve(file, access), file).toThrow(FULL)
    }
    expect(place.resolve(workspace.outputPath('x'), 'read')).toBe(`${home}/output/run/x`)
    expect(() => place.resolve(workspace.outputPath('x'), 'write')).toThrow(FULL)
  })

  test.runIf(process.platform === 'linux')("cannot read Baton's own environment", () => {
    expect(() => site().place.resolve('/proc/self/environ', 'read')).toThrow(FULL)
  })

  test('in a tree write there, and only read the live workspace and other trees', () => {
    const { workspace, root, home } = site()
    const place = workspace.at({ tree: 'a', cwd: 'src' })
    expect(place.resolve('x', 'write')).toBe(`${home}/trees/run/a/src/x`)
    for (const file of [`${root}/x`, `${workspace.treePath('b')}/x`]) {
      expect(place.resolve(file, 'read')).toBe(file)
      expect(() => place.resolve(file, 'write')).toThrow(FULL)
    }
    expect(() => workspace.at({ tree: '../other' })).toThrow('not a plain file name')
  })

  test('go anywhere under full-access', () => {
    const { place, home } = site({ sandbox: 'full-access' })
    expect(place.resolve(`${home}/config.json`, 'write')).toBe(`${home}/config.json`)
    expect(place.paths()).toMatchObject({ writable: [], readOnly: [], hidden: [] })
  })
})

test("a scope narrows the run's mode and never widens it", () => {
  const s = site({ sandbox: 'read-only' })
  const widened = s.workspace.at({ sandbox: 'full-access' })
  expect(() => widened.resolve('x', 'write')).toThrow(denied('--sandbox workspace-write'))
  const narrowed = s.open({ sandbox: 'full-access' }).at({ sandbox: 'read-only' })
  expect(() => narrowed.resolve('x', 'write')).toThrow(denied('this task is read-only'))
})

test("a child that asks for a wider mode than its parent's does not get it", () => {
  const scope = inherit({ sandbox: 'read-only' }, { sandbox: 'workspace-write' })
  expect(site().workspace.at(scope).mode).toBe('read-only')
})

test("the lists for another sandbox hold this place's rules", () => {
  const { place, root, home, at } = site({ files: { '.claude/x': '', '../user/.aws/credentials': '' } })
  const { temp, ...lists } = place.paths()
  expect(lists).toEqual({
    writable: expect.arrayContaining([root, temp]),
    readOnly: expect.arrayContaining([`${root}/.git/hooks`, `${root}/.git/config`, `${root}/.claude`]),
    hidden: expect.arrayContaining([home, at('user/.aws')]),
  })
})

test('nothing is made until it is needed', async () => {
  const s = site({ files: { a: 'a' } })
  fs.mkdirSync(s.at('temp'))
  s.env.TMPDIR = s.at('temp')
  const workspace = s.open()
  workspace.at({}).resolve('a', 'read')
  workspace.treePath('t')
  workspace.preview('short')
  expect([fs.readdirSync(s.at('temp')), fs.readdirSync(s.home)]).toEqual([[], []])
})

test('a long text becomes its two ends and a file that holds it all', () => {
  const { workspace, place } = site({ limits: { resultChars: 1000 } })
  const text = `start${'😀'.repeat(5000)}end`
  const shown = workspace.preview(text)
  expect(shown).toMatch(/^start😀+\n.*\n😀+end$/u)
  expect(shown.length).toBeLessThanOrEqual(1000)
  expect(fs.readFileSync(place.resolve(/are in (.*) …/.exec(shown)[1], 'read'), 'utf8')).toBe(text)
})

describe.runIf(process.platform === 'linux')('with no sandbox on the machine', () => {
  test('a command needs approval, and the run says how to mend that', async () => {
    const s = site({ env: { PATH: '/nowhere' } })
    expect(await s.place.needsApproval()).toBe(true)
    expect(await s.workspace.warnings()).toEqual([expect.stringContaining('apt install bubblewrap')])
    await expect(s.place.exec('echo x > made')).rejects.toEqual(FULL)
    await expect(s.place.spawn(['/bin/sh'], { confine: { writable: [] } })).rejects.toEqual(FULL)
    expect(s.read('made')).toBeUndefined()
    expect((await s.place.exec('echo approved', { unconfined: true })).output).toBe('approved\n')
    expect(await s.open({ sandbox: 'full-access' }).warnings()).toEqual([])
  })

  test("an agent's command waits for a person, and runs once approved", async () => {
    const w = await world(({ step }) => (step ? 'Done.' : toolCall('bash', { command: 'echo x > made' })))
    const { done } = w.spawn(['run', 'Go.', '--id', 'r', '--approvals', 'wait'], { env: { PATH: '/nowhere' } })
    await until(async () => (await taskOf(w, 'r').catch(() => undefined))?.questions?.length)
    expect(w.read('made')).toBeUndefined()
    expect((await w.cli('approve', 'r')).code).toBe(0)
    expect([(await done).code, w.read('made')]).toEqual([0, 'x\n'])
  })

  test('a bubblewrap that is installed and fails counts as none', async () => {
    const s = site()
    for (const name of ['bwrap', 'nsenter', 'flock']) {
      s.write(s.at('bin', name), '#!/bin/sh\necho "No permissions to create a namespace" >&2; exit 1')
      fs.chmodSync(s.at('bin', name), 0o755)
    }
    s.env.PATH = s.at('bin')
    expect(await s.open().warnings()).toEqual([expect.stringContaining('No permissions to create a namespace')])
    expect(sandboxState({ PATH: s.at('bin') })).toEqual({
      available: false,
      summary: expect.stringContaining('No permissions to create a namespace'),
      remedy: expect.stringContaining('--sandbox full-access'),
    })
  })
})

sandboxTest('with a sandbox no command needs approval', async () => {
  const { place, workspace } = site()
  expect([await place.needsApproval(), await workspace.warnings()]).toEqual([false, []])
})
