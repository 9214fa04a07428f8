import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { until, world } from '../../test/world.ts'
import { hang, httpError, toolCall } from '../testing/index.ts'
import { bash, isolated, steps, taskOf, told, trees } from './isolation.cases.ts'

const take = (id) => toolCall('apply_changes', { id })
const COMMIT = 'git -c user.name=A -c user.email=a@example.com commit -q'

sandboxTest(
  'a child works on its parent’s files as they stood at the call, and the parent is told how to take its changes',
  async () => {
    const child = isolated('$ cat a draft > seen', { background: true })
    const wait = toolCall('task_output', { ids: ['r.1'], wait: 'all' })
    const w = await world(steps({ root: [[child, bash('echo later > a')], wait, take('r.1'), take('r.1')] }), {
      a: 'old\n',
    })
    w.write('draft', 'draft\n')
    w.git('add', 'draft')
    expect(await w.run('root', { id: 'r' })).toMatchObject({ status: 'completed' })
    expect(w.model.requests.at(-1).transcript).toMatch(/It changed 1 file in its own worktree.*apply_changes/)
    expect(told(w, 'root', 3)).toContain('Applied the changes of r.1:\nadded seen')
    expect(told(w, 'root', 4)).toContain('Nothing to apply')
    expect([w.read('seen'), w.git('status', '-sb')]).toEqual(['old\ndraft\n', '## main\n M a\nA  draft\n?? seen\n'])
    expect([trees(w), w.git('worktree', 'list').trim().split('\n').length]).toEqual([[], 1])
    expect(JSON.stringify((await taskOf(w, 'r.1')).worktree)).not.toContain(w.root)
  },
)

for (const [status, last] of Object.entries({ completed: 'done', failed: httpError(400), cancelled: hang }))
  sandboxTest(`the work and the commits of a child that ${status} are on a ref`, async () => {
    const work = bash(`echo 1 > a; git add a; ${COMMIT} -m Mine; echo 2 > b`)
    const w = await world(steps({ root: [isolated('child')], child: [work, last] }))
    const done = w.run('root', { id: 'r' })
    await until(() => w.model.requests.length >= 3)
    if (status === 'cancelled') await w.baton.cancel('r.1')
    await done
    w.git('gc', '-q', '--prune=now')
    const task = await taskOf(w, 'r.1')
    expect(task).toMatchObject({ status, worktree: { files: 2, result: w.git('rev-parse', task.worktree.ref).trim() } })
    expect(w.git('show', `${task.worktree.ref}:a`, `${task.worktree.ref}:b`)).toBe('1\n2\n')
    expect(w.git('log', '--format=%s', task.worktree.ref)).toBe('child\nMine\nStart\n')
    expect([w.read('a'), trees(w)]).toEqual([undefined, []])
  })

sandboxTest('a child that changed nothing leaves no ref', async () => {
  const w = await world(steps({ root: [isolated('$ git status -s; git log --format=%s')] }))
  w.write('draft', '')
  await w.run('root', { id: 'r' })
  expect(told(w, '$ git status -s; git log --format=%s', 1).trim()).toBe('Uncommitted changes\nStart')
  expect([told(w, 'root', 1), w.git('for-each-ref', 'refs/baton')]).toEqual([expect.stringContaining('no files'), ''])
})

sandboxTest('a follow-up gets its worktree back, and only what is new is applied', async () => {
  const again = toolCall('send_message', { id: 'r.1', message: 'more' })
  const wait = toolCall('task_output', { ids: ['r.1'], wait: 'all' })
  const w = await world(
    steps({
      root: [isolated('child'), take('r.1'), bash('echo mine > a'), again, wait, take('r.1')],
      child: [bash('echo first > a'), 'done', bash('cp a b')],
    }),
  )
  await w.run('root', { id: 'r' })
  expect([w.read('a'), w.read('b'), trees(w)]).toEqual(['mine\n', 'first\n', []])
})

sandboxTest('a worktree can start from another, and is applied to that one', async () => {
  const w = await world(
    steps({ root: [isolated('child')], child: [bash('echo 1 > a'), isolated('$ cp a b'), take('r.2')] }),
  )
  await w.run('root', { id: 'r' })
  expect(w.git('status', '-s')).toBe('')
  expect(await w.baton.apply('r', { all: true })).toMatchObject([{ task: 'r.1', status: 'applied' }])
  expect([w.read('a'), w.read('b')]).toEqual(['1\n', '1\n'])
  expect((await w.baton.gc()).refs).toHaveLength(2)
})

sandboxTest('what a person has a plain child do in the worktree of a failed parent is saved too', async () => {
  const w = await world(
    steps({
      root: [isolated('child')],
      child: [bash('echo 1 > a'), toolCall('subagent', { prompt: 'plain' }), httpError(400)],
      plain: ['done', bash('cp a b')],
    }),
  )
  await w.run('root', { id: 'r' })
  await w.baton.send('r.2', 'more')
  await w.resume('r')
  expect([w.git('show', `${(await taskOf(w, 'r.1')).worktree.ref}:b`), trees(w)]).toEqual(['1\n', []])
})

test('a worktree stays until the last of the tasks that a person put to work in it has ended', async () => {
  const write = (path) => toolCall('write', { path, content: 'x' })
  const hasAsked = (prompt, step) => w.model.requests.some((q) => q.prompt === prompt && q.step === step)
  const quickHasEnded = async () => hasAsked('quick', 2) && (await taskOf(w, 'r.2')).status === 'completed'
  const w = await world(
    steps({
      root: [isolated('child')],
      child: [['quick', 'slow'].map((prompt) => toolCall('subagent', { prompt })), httpError(400)],
      quick: ['done', () => until(() => hasAsked('slow', 1)).then(() => write('a'))],
      slow: ['done', () => until(quickHasEnded).then(() => write('b'))],
    }),
  )
  await w.run('root', { id: 'r' })
  for (const id of ['r.2', 'r.3']) await w.baton.send(id, 'more')
  await w.resume('r')
  const saved = w.git('ls-tree', '--name-only', (await taskOf(w, 'r.1')).worktree.ref)
  expect([saved, trees(w)]).toEqual(['README.md\na\nb\n', []])
})

sandboxTest('a worktree that holds another repository is kept', async () => {
  const w = await world(steps({ root: [isolated('$ git init -q inner; touch inner/a')] }))
  await w.run('root', { id: 'r' })
  await w.baton.apply('r.1')
  expect((await w.baton.gc()).kept).toMatchObject([{ id: 'r.1' }])
  expect([w.read('inner/a'), fs.existsSync(`${trees(w)[0]}/inner/.git`)]).toEqual(['', true])
})

sandboxTest('a paused worktree keeps its unsaved work, which can be seen and not yet applied', async () => {
  let paused = false
  const w = await world(
    steps({ root: [isolated('child')], child: [bash('echo 1 > a'), () => (paused ? 'done' : hang())] }),
  )
  const done = w.run('root', { id: 'r' })
  await until(() => w.model.requests.length === 3)
  await w.baton.pause('r')
  paused = (await done).status === 'paused'
  expect((await w.baton.diff('r.1')).patch).toContain('+1\n')
  await expect(w.baton.apply('r.1')).rejects.toThrow('baton cancel r.1')
  await expect(w.baton.gc({ run: 'r' })).rejects.toThrow('is paused')
  expect(await w.baton.gc()).toEqual({ folders: [], refs: [], kept: [] })
  await w.resume('r')
  await w.baton.apply('r.1')
  expect(w.read('a')).toBe('1\n')
})

sandboxTest('a worktree whose folder is gone is made again from its ref', async () => {
  let paused = false
  const w = await world(steps({ root: [isolated('child')], child: [() => (paused ? bash('cp a b') : hang())] }))
  const done = w.run('root', { id: 'r' })
  await until(() => w.model.requests.length === 2)
  await w.baton.pause('r')
  paused = (await done).status === 'paused'
  const [folder] = trees(w)
  w.write(`${folder}/a`, 'saved elsewhere')
  for (const args of ['add a', 'commit -qm Saved', `update-ref refs/baton/r/${path.basename(folder)} HEAD`])
    w.git('-C', folder, ...args.split(' '))
  fs.rmSync(folder, { recursive: true })
  await w.resume('r')
  await w.baton.apply('r.1')
  expect([w.read('a'), w.read('b')]).toEqual(['saved elsewhere', 'saved elsewhere'])
})

sandboxTest('the setup runs in the sandbox, and what it changes is not the child’s work', async () => {
  const w = await world(steps({ root: [isolated('$ cp deps seen'), take('r.1')] }), {
    '.gitignore': 'deps\n',
    lock: 'old',
  })
  w.write('deps', 'the workspace’s')
  await w.run('root', { id: 'r', setup: `test ! -e deps && echo made | tee deps > lock; touch "${w.repo}/out"; true` })
  expect([w.read('seen'), w.git('status', '-s')]).toEqual(['made\n', '?? seen\n'])
})

sandboxTest('a setup that fails ends the child before any request', async () => {
  const w = await world(steps({ root: [isolated('child')] }))
  await w.run('root', { id: 'r', setup: 'echo no such package; exit 7' })
  expect(told(w, 'root', 1)).toMatch(/failed: .*--setup exited with 7.\nno such package/)
  expect([w.model.requests.map((q) => q.prompt), trees(w)]).toEqual([['root', 'root'], []])
})

test.each([
  ['outside git', {}, false, /not in a git repository.*Leave isolation out/],
  ['with a folder', { cwd: '.' }, true, /exclude each other/],
])('isolation %s is refused before a child exists', async (_, more, git, message) => {
  const w = await world(steps({ root: [isolated('child', more)] }), {}, { git })
  expect((await w.run('root')).agents.total).toBe(1)
  expect(told(w, 'root', 1)).toMatch(message)
})

sandboxTest(
  'a parent is refused a conflict, a protected path, a stranger’s changes and a task with no worktree',
  async () => {
    const children = [
      isolated('$ echo theirs > a'),
      isolated('$ mkdir .baton; touch .baton/x'),
      toolCall('subagent', { prompt: 'plain' }),
    ]
    const w = await world(
      steps({ root: [children, bash('echo ours > a'), take('r.1'), take('r.2'), take('r.3')], plain: [take('r.1')] }),
    )
    fs.mkdirSync(`${w.repo}/.baton`)
    await w.run('root', { id: 'r' })
    expect(told(w, 'plain', 1)).toContain('not a descendant')
    expect(told(w, 'root', 3)).toContain('conflict in a.')
    expect(told(w, 'root', 4)).toContain('read-only')
    expect(told(w, 'root', 5)).toContain('These have changes: r.1, r.2.')
    expect([w.read('a'), w.read('.baton/x')]).toEqual(['ours\n', undefined])
  },
)
