import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { needsSandbox } from '../../../test/workspace.ts'
import { world } from '../../../test/world.ts'
import { bash, isolated, steps, taskOf } from '../../agent/isolation.cases.ts'
import { httpError } from '../../testing/index.ts'

needsSandbox()

async function after(prompts, files) {
  const script = steps({
    root: [prompts.map((prompt) => isolated(prompt))],
    failing: [bash('touch half'), httpError(400)],
  })
  const w = await world(script, files)
  await w.run('root', { id: 'r' })
  return w
}

test('a piped diff is a patch that git applies, carriage returns and binary files included', async () => {
  const w = await after(["$ printf 'new\\r\\n' > a; printf '\\000\\377' > blob"], { a: 'old\r\n' })
  execFileSync('git', ['apply'], { cwd: w.repo, env: w.env, input: (await w.cli('diff', 'r.1')).out, stdio: 'pipe' })
  expect([w.read('a'), fs.readFileSync(`${w.repo}/blob`, 'hex')]).toEqual(['new\r\n', '00ff'])
  expect((await w.cli('diff', 'r', '--stat')).out).toContain('2 files changed')
  expect((await w.cli('diff', 'r.1', '--json')).json.worktrees).toMatchObject([{ task: 'r.1', applied: false }])
})

test('--stat names each task when it covers several', async () => {
  const w = await after(['$ touch a', '$ touch b'])
  expect((await w.cli('diff', 'r', '--stat')).out).toMatch(/^r\.1 \(.*\):\n a \|.*\n.*\nr\.2 \(.*\):\n b \|/)
})

test('--all takes every completed task that merges, and says what it left', async () => {
  const w = await after(['$ echo 1 > a', '$ echo 2 > a; touch b', '$ touch c', 'failing'])
  expect(await w.cli('apply', 'r')).toMatchObject({ code: 2, err: expect.stringContaining('baton apply r --all') })
  const { code, json } = await w.cli('apply', 'r', '--all', '--json')
  expect([code, json.map(({ status }) => status)]).toEqual([1, ['applied', 'conflict', 'applied', 'skipped']])
  expect([w.read('a'), w.git('status', '-s')]).toEqual(['1\n', '?? a\n?? c\n'])
  expect(await w.cli('apply', 'r.2')).toMatchObject({ code: 1, err: expect.stringContaining('conflict in a.') })
  expect(await w.cli('apply', 'r.4')).toMatchObject({ code: 0, out: 'r.4 (failing): applied\n  added    half\n' })
  await expect(w.baton.apply('r.9')).rejects.toThrow('Choose from: r, r.1')
})

test('gc removes what is applied or left over, and keeps what is not', async () => {
  const w = await after(['$ touch a', '$ touch b'])
  await w.baton.apply('r.1')
  const refs = await Promise.all(['r.1', 'r.2'].map(async (id) => (await taskOf(w, id)).worktree.ref))
  for (const name of ['pinned', 'wt-elsewhere']) w.git('update-ref', `refs/baton/r/${name}`, 'HEAD')
  const leftovers = [`${w.home}/trees/r/copy/file`, `${w.home}/output/r/result.txt`]
  for (const file of leftovers) w.write(file, 'x')
  const pinned = () => w.git('for-each-ref', '--format=%(refname)', 'refs/baton').trim().split('\n')

  expect((await w.cli('gc', '--dry-run')).out).toContain(`Would remove ${refs[0]}\n`)
  expect([pinned().length, leftovers.map(w.read)]).toEqual([4, ['x', 'x']])
  expect((await w.cli('gc')).out).toContain('Kept r.2: its changes are not applied')
  expect([pinned(), leftovers.map(w.read)]).toEqual([
    [refs[1], 'refs/baton/r/wt-elsewhere'].sort(),
    [undefined, undefined],
  ])

  expect(await w.baton.apply('r', { all: true })).toMatchObject([{ status: 'nothing-new' }, { status: 'applied' }])
  expect(await w.baton.gc()).toEqual({ folders: [], refs: [refs[1]], kept: [] })
  expect((await w.baton.summary('r')).status).toBe('completed')
})

test('the patch of a run in a subfolder applies there, where git passes over paths that are not from the top', async () => {
  const w = await world(steps({ root: [[isolated('$ mv old new; echo 2 > a')]] }), { 'sub é/old': 'x', 'sub é/a': '1' })
  const cwd = `${w.repo}/sub é`
  await w.run('root', { id: 'r', cwd })
  execFileSync('git', ['apply'], { cwd, env: w.env, input: await w.baton.patch('r.1'), stdio: 'pipe' })
  expect(['old', 'new', 'a'].map((name) => w.read(`${cwd}/${name}`))).toEqual([undefined, 'x', '2\n'])
})

test('status suggests applying only while --all has something to take', async () => {
  const w = await after(['$ touch a', 'failing'])
  expect((await w.cli('status', 'r')).out).toContain('changes in 1 worktree:')
  await w.baton.apply('r', { all: true })
  expect((await w.cli('status', 'r')).out).not.toContain('baton apply')
  const { applied, result } = (await taskOf(w, 'r.1')).worktree
  expect(applied).toBe(result)
})
