// Calls that run side by side in one folder: what only looked is refreshed after an edit, and what worked is not redone.
import { once } from 'node:events'
import { readdirSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { crashing } from '../../test/crash.ts'
import { sandboxTest } from '../../test/workspace.ts'
import { until } from '../../test/world.ts'
import { obey, stage } from './setup.cases.ts'

const FILES = { '.gitignore': '.marks', '.marks/keep': '' }
const waitFor = (file) => `until test -e ${file}; do sleep 0.02; done`

/** On the first pass, each of these two commands is running when the other looks or works. */
const LOOK = `touch .marks/looking; ${waitFor('log')}; cat out`
const WORK = `${waitFor('.marks/looking')}; echo once >> log`

const after = (text, ...calls) => `await agent('write out ${text}'); return Promise.all([${calls}])`
const echoOutput = (q) => (q.step && q.prompt.startsWith('run') ? q.latest : obey(q))

for (const sandbox of ['workspace-write', 'full-access'])
  sandboxTest(
    `of two commands that overlapped, the one that looked runs again and the one that worked does not, under ${sandbox}`,
    async () => {
      const w = await stage(obey, FILES)
      const calls = [`sh('${LOOK}')`, `sh('${WORK}; wc -l < log')`]
      await w.flow(after('old', ...calls), { sandbox })
      const { result } = await w.edit(after('new', ...calls))
      expect([result.map(({ stdout }) => stdout.trim()), w.read('log')]).toEqual([['new', '1'], 'once\n'])
      expect(readdirSync(`${w.home}/trees/r`)).toEqual([])
    },
  )

sandboxTest(
  'an agent whose command overlapped a neighbour’s is asked again, but only after a fresh change',
  async () => {
    const w = await stage(echoOutput, FILES)
    const calls = [`agent('run ${LOOK}')`, `sh('${WORK}')`]
    await w.flow(after('old', ...calls))
    await w.edit(after('old', ...calls))
    expect(await w.said()).toEqual(['Reused 3 saved calls, and ran 0.'])
    expect((await w.edit(after('new', ...calls))).result[0]).toContain('new')
  },
)

sandboxTest('an agent that changed a file before a neighbour’s command began is known to have worked', async () => {
  const w = await stage(async (q) => {
    if (q.prompt.includes('touch')) await until(() => w.read('log'))
    return obey(q)
  }, FILES)
  const calls = [`agent('run echo once >> log; ${waitFor('.marks/seen')}')`, "agent('run touch .marks/seen')"]
  await w.flow(after('old', ...calls))
  w.asked()
  await w.edit(after('new', ...calls))
  expect(w.asked()).toEqual(['write out new', 'run touch .marks/seen'])
})

sandboxTest('a file that a command makes and removes again is no change, though a snapshot saw it', async () => {
  const w = await stage(async (q) => {
    if (!q.step && q.prompt.includes('touch .marks')) await until(() => w.read('passing') !== undefined)
    return echoOutput(q)
  }, FILES)
  const look = `agent('run touch passing; ${waitFor('.marks/seen')}; rm passing; cat out')`
  await w.flow(after('old', look, "agent('run touch .marks/seen')"))
  expect((await w.edit(after('new', look))).result[0]).toContain('new')
})

sandboxTest('a command that overlapped a merge is refreshed', async () => {
  const w = await stage(async (q) => {
    if (q.prompt === 'write log x') await until(() => w.read('.marks/looking') !== undefined)
    return obey(q)
  }, FILES)
  const calls = [`sh('${LOOK}')`, "agent('write log x', { isolation: 'worktree', apply: true })"]
  await w.flow(after('old', ...calls))
  expect((await w.edit(after('new', ...calls))).result[0].stdout).toBe('new')
})

sandboxTest('an agent whose command a crash cut off is not taken to have worked', async () => {
  const script = (text) => after(text, "agent('run cat out')")
  let cutOff = 0
  for (let commits = 0, crashed = true; crashed; commits++) {
    const w = await stage(echoOutput)
    crashed = await (await crashing(w, commits))((baton) => baton.workflow({ script: script('old') }, { id: 'r' }))
    if (!(await w.events('r')).some(({ task, type }) => task === 'r.2' && type === 'agent.calling')) continue
    if ((await w.resume('r')).result[0].includes('unknown')) cutOff++
    expect((await w.edit(script('new'))).result[0], `commit ${commits + 1}`).toContain('new')
  }
  expect(cutOff).toBeGreaterThan(0)
})

sandboxTest('a command that a crash cut off is not run again when an edit changes files before it', async () => {
  const script = (text) => after(text, "sh('echo once >> log')")
  let cutOff = 0
  for (let commits = 0, crashed = true; crashed; commits++) {
    const w = await stage()
    crashed = await (await crashing(w, commits))((baton) => baton.workflow({ script: script('old') }, { id: 'r' }))
    if (!w.read('log')) continue
    if ((await w.edit(script('new'))).result[0].interrupted) cutOff++
    expect(w.read('log'), `commit ${commits + 1}`).toBe('once\n')
  }
  expect(cutOff).toBeGreaterThan(0)
})

test('of another provider’s agents that overlapped, the one that reported an edit is known to have worked', async () => {
  const w = await stage()
  const turns = []
  const turn = ({ task, services, prompt }) =>
    services.change(task, async () => {
      turns.push(prompt)
      if (prompt.startsWith('write')) w.write('out', prompt)
      else if (prompt === 'look') await until(() => w.read('edited'))
      else {
        await until(() => turns.includes('look'))
        w.write('edited', 'x')
        task.write({ type: 'agent.activity', tool: 'Edit', input: { file_path: `${w.repo}/edited` } })
      }
      return { status: 'completed', value: 'ok' }
    })
  const baton = w.open({ providers: [{ name: 'other', capabilities: {}, ownModels: true, turn }] })
  const script = (text) => ({ script: after(text, "agent('look')", "agent('edit')") })
  await (await baton.workflow(script('old'), { id: 'r', agent: 'other' })).result
  await (await baton.resume('r', { script: script('new') })).result
  expect(turns.slice(3)).toEqual(['write out new', 'look'])
})

sandboxTest('a trial reaches no network, so what a command sends is sent once for each time that it runs', async () => {
  const sent = []
  const server = createServer((request, response) => response.end(String(sent.push(request.url))))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  const send = `fetch('http://127.0.0.1:${server.address().port}/' + process.argv[2])`
  const w = await stage(obey, { ...FILES, 'send.js': send })
  const calls = [`sh('node send.js look; ${LOOK}')`, `sh('node send.js work; ${WORK}')`]
  await w.flow(after('old', ...calls), { network: true })
  await w.edit(after('new', ...calls))
  expect([sent.sort(), w.read('log')]).toEqual([['/look', '/look', '/work'], 'once\n'])
})

sandboxTest('tests that passed, and in the trial fail and leave a report, are not said to pass', async () => {
  const w = await stage(obey, FILES)
  const calls = [`sh('${LOOK} | grep old || { touch report; false; }')`, `sh('${WORK}')`]
  await w.flow(after('old', ...calls))
  expect((await w.edit(after('new', ...calls))).result.map(({ exitCode }) => exitCode)).toEqual([1, 0])
})

sandboxTest('work whose trial was cancelled because the script threw is not done again', async () => {
  const w = await stage(obey, FILES)
  const work = `sh('${WORK}')`
  await w.flow(after('old', `sh('${LOOK}')`, work))
  // Without this file the trial cannot end.
  rmSync(`${w.repo}/.marks/looking`)
  const typo = 'gitDiff().then(() => missing)'
  expect((await w.edit(after('new', work, typo))).status).toBe('failed')
  expect((await w.children()).at(-1)).toMatchObject({ kind: 'command', status: 'cancelled' })
  w.write('.marks/looking', '')
  expect([(await w.edit(after('new', work))).status, w.read('log')]).toEqual(['completed', 'once\n'])
})

sandboxTest('work that exited with an error keeps that result', async () => {
  const w = await stage(obey, FILES)
  const calls = [`sh('${LOOK}')`, `sh('${WORK}; exit 3')`]
  await w.flow(after('old', ...calls))
  const { result } = await w.edit(after('new', ...calls))
  expect([result[1].exitCode, w.read('log')]).toEqual([3, 'once\n'])
})
