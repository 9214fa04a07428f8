import { rmSync, symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { occurrences, until } from '../../test/world.ts'
import { hang, toolCall } from '../testing/index.ts'
import { obey, stage } from './setup.cases.ts'

sandboxTest('sh gives the exit code and both streams, under the run’s ceiling', async () => {
  const w = await stage()
  const { result } = await w.flow(
    "return [await sh('echo é; echo oops >&2; exit 7'), (await sh('touch made')).exitCode, (await sh('sleep 60', { timeoutMs: 50 })).timedOut]",
    { sandbox: 'read-only' },
  )
  expect(result).toEqual([{ exitCode: 7, stdout: 'é\n', stderr: 'oops\n' }, 1, true])
  expect(w.read('made')).toBeUndefined()
})

for (const [what, options, result, times] of [
  ['is not run again, and the script is told', '{}', { exitCode: -1, interrupted: true }, 1],
  ['is run again if it is idempotent', '{ idempotent: true }', { exitCode: 0 }, 2],
])
  sandboxTest(`a command that is cut off ${what}`, async () => {
    const w = await stage()
    const handle = await w.begin(`return sh('echo ran >> log; test -e go || sleep 60', ${options})`)
    await until(() => w.read('log'))
    await handle.pause()
    await handle.result
    w.write('go', '')
    expect((await w.resume('r')).result).toMatchObject(result)
    expect(occurrences(w.read('log'), 'ran')).toBe(times)
  })

sandboxTest('a pause that no person asked for waits for a command, and keeps its result', async () => {
  const w = await stage(() => until(() => w.read('log')).then(() => 'ok'))
  const handle = await w.begin(`const command = sh('echo ran >> log; until test -e go; do sleep 0.02; done; echo done')
    await agent('a'); await pause('blocked', 'Wait.'); return (await command).stdout`)
  await until(async () => (await w.events('r')).some(({ type }) => type === 'workflow.paused'))
  w.write('go', '')
  expect((await handle.result).reason.code).toBe('blocked')
  expect([(await w.resume('r')).result, w.read('log')]).toEqual(['done\n', 'ran\n'])
})

test('pause stops the run once, whatever catches it', async () => {
  const w = await stage()
  const run = await w.flow("await parallel([() => pause('back-off', 'Later.').catch(() => {})]); return agent('after')")
  expect([run.status, run.reason.code, w.asked()]).toEqual(['paused', 'back-off', []])
  expect((await w.resume('r')).result).toBe('after')
  expect((await w.resume('r', { retryFailed: true })).status).toBe('completed')
})

test('with nobody attached, a question pauses the run when all else is done, and its answer is checked', async () => {
  const w = await stage()
  const run = await w.flow(
    "return Promise.all([ask('How many?', { schema: { type: 'integer' } }), agent('a').then(() => agent('b'))])",
  )
  expect([run.reason.code, w.asked()]).toEqual(['needs-input', ['a', 'b']])
  expect((await w.resume('r')).reason.message).toMatch(/How many\?\n.*baton answer r VALUE/)
  await expect(w.baton.answer('r', 'many')).rejects.toThrow(/does not fit/)
  await w.baton.answer('r', '3')
  expect((await w.resume('r')).result).toEqual([3, 'b'])
})

test('a person who is attached is waited for', async () => {
  const w = await stage()
  const handle = await w.begin("return [await ask('Sure?'), await ask('Sure?')]", { attended: true })
  for (const answer of ['yes', 'no']) {
    await until(async () => (await w.baton.summary('r')).questions)
    await handle.answer(answer)
  }
  expect((await handle.result).result).toEqual(['yes', 'no'])
})

test('an edit keeps an answer that was given, and withdraws a question that it drops', async () => {
  const w = await stage()
  await w.flow("return Promise.all([ask('First?'), ask('Second?')])")
  await w.baton.answer('r', 'one')
  const run = await w.edit("return [await ask('First?'), await ask('Third?')]")
  expect(run.questions).toBe(1)
  await w.baton.answer('r', 'three')
  expect((await w.resume('r')).result).toEqual(['one', 'three'])
})

test('scratch keeps notes across a resume, where agents can read them', async () => {
  const w = await stage(({ prompt, step, latest }) => (step ? latest : toolCall('read', { path: prompt })))
  await w.flow(`const file = await scratch.write('né.md', 'old'); const first = await scratch.read('né.md')
    await scratch.write('né.md', 'kept'); await pause('user', 'Now.')
    return [first, await scratch.read('né.md'), await scratch.read('none'), await agent(file)]`)
  expect((await w.resume('r')).result).toEqual(['old', 'kept', null, expect.stringContaining('kept')])
})

test('scratch never writes through a link', async () => {
  const w = await stage(async ({ prompt: file }) => {
    rmSync(file)
    symlinkSync(`${w.repo}/README.md`, file)
  })
  await w.flow("await agent(await scratch.write('note', 'one')); await scratch.write('note', 'two')")
  expect([w.read(w.asked()[0]), w.read('README.md')]).toEqual(['two', '# Sample\n'])
})

test('each of scratch’s limits fails the run by its name', async () => {
  const w = await stage()
  w.config({ limits: { scratchFileBytes: 100, scratchBytes: 250 } })
  for (const [id, files, bytes] of [
    ['scratchFiles', 65, 1],
    ['scratchFileBytes', 1, 101],
    ['scratchBytes', 3, 100],
  ]) {
    const script = (n, size) =>
      `for (let i = 0; i < ${n}; i++) await scratch.write('f' + i, 'x'.repeat(${size})).catch(() => {})`
    expect((await w.flow(script(files, bytes), { id })).reason.message).toContain(`(limits.${id})`)
    expect((await w.flow(script(files - 1, bytes), { id: `${id}-less` })).status).toBe('completed')
  }
})

test('gitDiff shows new files too, and throws for a commit that does not exist', async () => {
  const w = await stage(obey)
  const { result } = await w.flow(`const before = await gitDiff(); await agent('write new.txt hello')
    return [before, await gitDiff('main'), await gitDiff('nowhere').catch((error) => error.message)]`)
  expect(result).toEqual(['', expect.stringMatching(/new\.txt.*\+hello/s), expect.stringContaining('nowhere')])
})

sandboxTest('goal resolves to its verified result, and is not worked for twice', async () => {
  const steps = [
    toolCall('write', { path: 'done', content: 'x' }),
    toolCall('update_goal', { action: 'complete', summary: 'Made.' }),
  ]
  const w = await stage(({ step }) => steps[step])
  const run = await w.flow("return goal('Make it.', { checks: ['test -e done'], verifiers: 0, plan: false })")
  expect(run.result).toMatchObject({ rounds: 1, verified: true })
  w.asked()
  expect([(await w.resume('r', { retryFailed: true })).result, w.asked()]).toEqual([run.result, []])
})

const NESTED = {
  '.baton/workflows/inner.js': "phase('Look'); args.n++; return [args.n, await agent('inner ' + args.n)]",
  '.baton/workflows/broken.js': "\nthrow new Error('inner broke')",
  '.baton/workflows/deep.js': "return args ? workflow('deep', args - 1) : 'bottom'",
  'flows/race.js': "return Promise.race([agent('slow').then(() => agent('never')), agent('quick')])",
}

test('a nested workflow has its own args and phases, and a missing or failed one is an ordinary throw', async () => {
  const w = await stage(obey, NESTED)
  const { result } = await w.flow(`phase('Outer'); const given = { n: 1 }
    const tried = (name) => workflow(name).catch((error) => error.message)
    return [await workflow('inner', given), given.n, await agent('after'), await tried('broken'), await tried('nothing')]`)
  expect(result).toEqual([[2, 'inner 2'], 1, 'after', 'inner broke', expect.stringMatching(/Unknown workflow.*inner/)])
  expect((await w.children()).map(({ phase }) => phase)).toEqual(['inner › Look', 'Outer'])
  expect((await w.flow("await workflow('broken')", { id: 'thrown' })).reason.message).toMatch(/broken\.js, line 2/)
})

test('a nested workflow’s agents are cancelled when it returns', async () => {
  const w = await stage(async ({ prompt }) => {
    if (prompt === 'later') await until(async () => (await w.children())[0].status === 'cancelled')
    return prompt === 'slow' ? hang() : prompt
  }, NESTED)
  const run = await w.flow("return [await workflow({ scriptPath: 'flows/race.js' }), await agent('later')]")
  expect(run).toMatchObject({ result: ['quick', 'later'], agents: { total: 3, failed: 0 } })
})

test('a nested workflow’s question is withdrawn when it returns', async () => {
  const w = await stage(obey, { 'inner.js': "return Promise.race([ask('Inner?'), agent('quick')])" })
  const run = await w.flow("await workflow('inner.js'); return ask('Outer?')")
  expect([run.questions, run.reason.message]).toEqual([1, expect.stringContaining('Outer?')])
})

test('a nested script that is too large fails the run, whatever catches it', async () => {
  const w = await stage(obey, { 'large.js': `// ${'x'.repeat(200)}` })
  w.config({ limits: { scriptBytes: 100 } })
  const { reason } = await w.flow("return workflow('large.js').catch(() => 'caught')")
  expect(reason.message).toContain('limits.scriptBytes')
})

test('workflows nest four deep, and no catch gets further', async () => {
  const w = await stage(obey, NESTED)
  expect((await w.flow("return workflow('deep', 3)")).result).toBe('bottom')
  const { reason } = await w.flow("return workflow('deep', 4).catch(() => 'caught')", { id: 'deeper' })
  expect(reason.message).toContain('limits.workflowNesting')
})

test('a script cannot load what its agents may not read', async () => {
  const w = await stage()
  w.config({})
  const { result } = await w.flow('return workflow({ scriptPath: args }).catch((error) => error.message)', {
    args: `${w.home}/config.json`,
  })
  expect(result).toMatch(/full-access/)
})
