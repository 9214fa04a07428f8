// After an order, a call must not get an answer that was given about other files, nor lose one that still holds.
import { rmSync } from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { until } from '../../test/world.ts'
import { openSqliteStore } from '../store/sqlite.ts'
import { hang, toolCall } from '../testing/index.ts'
import { obey, stage } from './setup.cases.ts'

sandboxTest('of identical calls, each keeps its own answer when an edit drops an earlier one', async () => {
  const w = await stage(obey, { out: 'before' })
  const fixed = "await agent('write out after'); return (await sh('cat out')).stdout"
  await w.flow(`await sh('cat out'); ${fixed}`)
  expect([(await w.edit(fixed)).result, await w.said()]).toEqual(['after', ['Reused 2 saved calls, and ran 0.']])
})

sandboxTest('a command that ran while a neighbour wrote a file is still an observation', async () => {
  const w = await stage(
    async (q) => {
      if (q.prompt.startsWith('write other')) await until(() => w.read('.cache/begun') !== undefined)
      return obey(q)
    },
    { '.gitignore': '.cache' },
  )
  const look = 'mkdir -p .cache; touch .cache/begun; until test -e other; do sleep 0.02; done; cat out'
  const script = (text) => `const other = agent('write other x')
    await agent('write out ${text}'); return (await sh('${look}')).stdout`
  await w.flow(script('old'))
  expect((await w.edit(script('new'))).result).toBe('new')
})

sandboxTest('an idempotent command is refreshed even though it changes files', async () => {
  const w = await stage()
  const script = (text) => `await agent('write out ${text}'); await sh('cp out built', { idempotent: true })`
  await w.flow(script('old'))
  await w.edit(script('new'))
  expect(w.read('built')).toBe('new')
})

sandboxTest('--retry-failed runs the command again that the script gave up on, and no earlier one', async () => {
  const w = await stage()
  await w.flow(`const { exitCode } = await sh('test -e key'); await agent('write out ' + exitCode)
    if ((await sh('cat key')).exitCode) throw new Error('No key.')`)
  w.write('key', '')
  expect((await w.resume('r', { retryFailed: true })).status).toBe('completed')
  expect(w.asked()).toEqual(['write out 1'])
})

test('a longer timeoutMs costs only the calls that ran out of time', async () => {
  let slow = true
  const w = await stage(({ prompt }) => (prompt === 'slow' && slow ? hang() : prompt))
  const script = (quick, slow) =>
    `return [await agent('quick', { timeoutMs: ${quick} }), await agent('slow', { timeoutMs: ${slow} })]`
  expect((await w.flow(script(60_000, 1))).result).toEqual(['quick', null])
  slow = false
  expect((await w.edit(script(90_000, 90_000))).result).toEqual(['quick', 'slow'])
  expect(await w.said()).toEqual(['Reused 1 saved call, and ran 1.'])
})

const reader = ({ prompt, step, latest }) => (step ? latest : toolCall('read', { path: prompt }))

test('a call that names a scratch file is made again when the file’s text differs', async () => {
  const w = await stage(reader)
  const script = (text) =>
    `await scratch.write('note', 'same'); return agent(await scratch.write('note.md', '${text}'))`
  await w.flow(script('first'))
  expect((await w.edit(script('second'))).result).toContain('second')
  await w.edit(script('second'))
  expect(w.asked()).toHaveLength(2)
})

test('a scratch path from another machine leads to the file here, and costs no call again', async () => {
  const w = await stage(reader)
  await w.flow(`const file = await scratch.write('note', 'kept'); await agent(file)
    await pause('user', 'Now.'); return agent(file)`)
  const there = w.open({ home: path.join(w.root, 'there'), store: await openSqliteStore(w.home) })
  rmSync(path.join(w.home, 'output'), { recursive: true })
  expect((await (await there.resume('r')).result).result).toContain('kept')
  await (await there.resume('r', { retryFailed: true })).result
  expect(w.asked()).toHaveLength(2)
})
