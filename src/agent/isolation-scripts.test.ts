import { expect, test } from 'vitest'
import { crashSweep } from '../../test/crash.ts'
import { sandboxTest } from '../../test/workspace.ts'
import { range, world } from '../../test/world.ts'
import { httpError, toolCall } from '../testing/index.ts'
import { steps, taskOf, trees } from './isolation.cases.ts'

const start = (baton, script, options) => baton.workflow({ script }, options)
const merged = (prompt) => `agent(${prompt}, { isolation: 'worktree', apply: true })`

test('twenty agents edit one file side by side, and all their changes are applied', async () => {
  const lines = (word) => range(20, (n) => `${word} ${n};\n\n\n`).join('')
  const edit = ({ prompt }) => toolCall('edit', { path: 'all', old_text: `old ${prompt};`, new_text: `new ${prompt};` })
  const w = await world((q) => (q.step ? q.prompt : edit(q)), { all: lines('old') })
  const script = `return parallel(Array.from({ length: 20 }, (_, n) => () => ${merged('String(n)')}))`
  const { result } = await (await start(w.baton, script, { id: 'r', concurrency: 20 })).result
  expect([result, w.read('all'), trees(w)]).toEqual([range(20, String), lines('new'), []])
}, 60_000)

test('the changes of an agent that failed are kept, and not applied', async () => {
  const w = await world(steps({ half: [toolCall('write', { path: 'a', content: 'half' }), httpError(400)] }))
  expect((await (await start(w.baton, `return ${merged("'half'")}`, { id: 'r' })).result).result).toBeNull()
  expect([w.read('a'), w.git('show', `${(await taskOf(w, 'r.1')).worktree.ref}:a`)]).toEqual([undefined, 'half'])
})

sandboxTest('a conflict fails the agent whose changes come second, and keeps its work', async () => {
  const w = await world(steps({}))
  const script = `return parallel([1, 2].map((n) => () => ${merged("'$ echo ' + n + ' > a'")}))`
  const { result, agents } = await (await start(w.baton, script, { id: 'r' })).result
  expect([result.toSorted(), agents.failed]).toEqual([['done', null], 1])
  const { tasks } = await w.baton.status('r')
  const { reason, worktree } = tasks.find(({ status }) => status === 'failed')
  expect(reason.code).toBe('conflict')
  expect([w.read('a'), w.git('show', `${worktree.ref}:a`)].sort()).toEqual(['1\n', '2\n'])
})

sandboxTest(
  'a crash at any commit loses no work in a worktree, and applies none twice',
  async () => {
    const add = toolCall('edit', { path: 'log', old_text: 'start\nend', new_text: 'start\nadded\nend' })
    // The agent repeats an edit that was cut off, which does nothing if it had been made.
    const script = (q) => (!q.step || q.latest.includes('outcome is unknown') ? add : 'done')
    const { status, observed } = await crashSweep({
      ...{ script, git: true, files: { log: 'start\nend' } },
      start: (baton, options) => start(baton, `return ${merged("'add'")}`, { ...options, setup: 'echo 1 >> log2' }),
      observe: async (w) => ({
        files: [w.read('log'), w.read('log2')],
        saved: w.git('show', `${(await taskOf(w, 'sweep.1')).worktree.ref}:log`),
        left: [trees(w, 'sweep').length, w.git('worktree', 'list').trim().split('\n').length],
      }),
    })
    expect(status).toBe('completed')
    expect(observed).toEqual({ files: ['start\nadded\nend', undefined], saved: 'start\nadded\nend', left: [0, 1] })
  },
  120_000,
)
