import { execSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { range, temporaryFolder } from '../../test/world.ts'
import { trees } from '../agent/isolation.cases.ts'
import { httpError, toolCall } from '../testing/index.ts'
import {
  bash,
  CHECK,
  CLAIM,
  cast,
  eachRound,
  FIX,
  goalWorld,
  inOrder,
  PROJECT,
  update,
  verdict,
  write,
} from './roles.cases.ts'

const decide = (decision, reason = 'Because.') => toolCall('submit_result', { decision, reason })

for (const git of [true, false])
  sandboxTest(`a completed goal keeps its evidence and its spend by role (in git: ${git})`, async () => {
    const w = await goalWorld({ worker: () => [FIX, write('new file.txt', 'Brand new'), CLAIM] }, {}, { git })
    const { result, usage } = await w.goal({ plan: true, verifiers: undefined })
    expect(result).toEqual({ summary: 'The closing message.', rounds: 1, verified: true })
    const { evidence, spend } = await w.fact()
    expect(evidence.tree).toMatch(/^[0-9a-f]{40}$/)
    expect(evidence.checks).toEqual([{ command: CHECK, exitCode: 0 }])
    expect(evidence.verdicts.map(({ verdict }) => verdict)).toEqual(['pass', 'pass', 'pass'])
    expect(Object.keys(spend)).toEqual(['planner', 'worker', 'verifier', 'summariser'])
    expect(Object.values(spend).reduce((sum, each) => sum + each.inputTokens, 0)).toBe(usage.inputTokens)
    for (const seen of ['"Make it add."', '2 + 3 gives 5', '[ ] Fix it', 'It adds now.', '+Brand new', 'SUM_OK'])
      for (const { prompt } of w.asked('verifier')) expect(prompt).toContain(seen)
    expect(w.asked('verifier')[0].tools).toEqual(['read', 'write', 'edit', 'grep', 'glob', 'bash', 'submit_result'])
    expect(fs.readdirSync(w.home, { recursive: true }).filter((file) => file.endsWith('sum.sh'))).toEqual([])
  })

sandboxTest('the first verifier goes alone, and its findings reach the worker and the next verifiers', async () => {
  const verifier = ({ prompt }) => (prompt.includes('No docs.') ? verdict('pass') : verdict('fail', 'No docs.'))
  const w = await goalWorld({ verifier })
  expect((await w.goal({ verifiers: 3 })).result.rounds).toBe(2)
  expect(w.asked('verifier')).toHaveLength(4)
  expect(w.asked('worker')[1].latest).toContain('No docs.')
  expect(w.asked('verifier')[1].prompt).toContain('No file has changed since')
})

sandboxTest('one dissent among three rejects the claim', async () => {
  const w = await goalWorld({ verifier: inOrder(verdict('pass'), verdict('pass'), verdict('fail', 'A stub.')) })
  expect((await w.goal({ verifiers: 3, maxRounds: 1 })).reason.message).toContain('A stub.')
})

sandboxTest('unverifiable is no pass, and twice running it blocks the goal', async () => {
  const w = await goalWorld({ verifier: () => verdict('unverifiable', 'It needs a printer.') })
  const { reason } = await w.goal()
  expect(reason).toMatchObject({ code: 'blocked', message: expect.stringContaining('It needs a printer.') })
  expect(w.asked('verifier')).toHaveLength(2)
})

sandboxTest(
  'a verifier that breaks is retried and then pauses the goal; the resume pays only for that one',
  async () => {
    const verifier = ({ prompt }) => (prompt.includes('Begin with what') ? httpError(422) : verdict('pass'))
    const w = await goalWorld({ verifier })
    const { reason } = await w.goal({ verifiers: 3 })
    expect(reason).toMatchObject({ code: 'infra', message: expect.stringMatching(/verifier.*baton resume g$/s) })
    expect(w.asked('verifier')).toHaveLength(4)
    w.model.script = cast({})
    expect((await w.resume('g')).result).toMatchObject({ rounds: 1, verified: true })
    expect(w.asked('verifier')).toHaveLength(5)
  },
)

sandboxTest('a verifier whose copy is lost goes on in a new one, and no copy outlasts its verifier', async () => {
  const look = toolCall('read', { path: 'sum.sh' })
  const w = await goalWorld({ verifier: ({ step }) => (step ? httpError(401) : look) })
  expect((await w.goal()).reason.code).toBe('infra')
  const [copy] = trees(w, 'g')
  fs.rmSync(copy, { recursive: true })
  w.model.script = cast({
    verifier: ({ step, latest }) => (step < 2 ? look : verdict(latest.includes('+') ? 'pass' : 'fail')),
  })
  expect((await w.resume('g')).result).toMatchObject({ rounds: 1, verified: true })
  expect(w.asked('verifier').map(({ step }) => step)).toEqual([0, 1, 1, 2])
  expect(trees(w, 'g')).toEqual([])
})

sandboxTest('a planner that breaks pauses the goal before any work', async () => {
  const w = await goalWorld({ planner: () => httpError(422) })
  expect((await w.goal({ plan: true })).reason.code).toBe('infra')
  expect(w.asked('worker')).toEqual([])
  w.model.script = cast({})
  expect((await w.resume('g')).status).toBe('completed')
})

sandboxTest('a summariser that breaks leaves the goal complete, with the claim as its summary', async () => {
  const w = await goalWorld({ summariser: () => httpError(422) })
  expect((await w.goal()).result).toEqual({ summary: 'It adds now.', rounds: 1, verified: true })
  expect(w.asked('summariser')[0].tools).toEqual([])
})

sandboxTest('checks that failed at the start and pass now count as a claim', async () => {
  const w = await goalWorld({ worker: eachRound(() => FIX) })
  expect((await w.goal()).result.rounds).toBe(1)
  expect([w.asked('verifier').length, w.asked('evaluator').length]).toEqual([1, 0])
})

sandboxTest(
  'where no check failed at the start, an evaluator without tools decides, and its failure means continue',
  async () => {
    const evaluator = inOrder(httpError(422), decide('continue', 'Add the docs.'), decide('claim'))
    const w = await goalWorld({ worker: eachRound((round) => write(`file${round}`)), evaluator })
    expect((await w.goal({ checks: ['true'] })).result.rounds).toBe(3)
    expect(w.asked('evaluator')[0].tools).toEqual(['submit_result'])
    expect(w.asked('worker')[4].latest).toContain('Add the docs.')
  },
)

sandboxTest('a check that passed at the start must still pass', async () => {
  const w = await goalWorld({ worker: () => [FIX, write('README.md', ''), CLAIM] })
  const { reason } = await w.goal({ checks: [CHECK, 'test -s README.md'], maxRounds: 1 })
  expect(reason.message).toContain('"test -s README.md" failed')
})

test('with no check and no verifier the result is not verified, and the start says so', async () => {
  const w = await goalWorld()
  expect((await w.goal({ checks: [], verifiers: 0 })).result).toEqual({
    summary: 'It adds now.',
    rounds: 1,
    verified: false,
  })
  expect((await w.said())[0]).toContain('taken at its word')
})

sandboxTest('a check that hangs is stopped and fails, even if it then exits with 0', async () => {
  const w = await goalWorld()
  w.config({ limits: { checkTimeoutMs: 200 } })
  const { reason } = await w.goal({ checks: ['trap "exit 0" TERM; sleep 60 & wait'], maxRounds: 1 })
  expect(reason.message).toContain('failed (timed out)')
  expect((await w.said())[0]).toContain('did not end in time')
})

sandboxTest('a check whose command is not found is pointed out at the start', async () => {
  const w = await goalWorld()
  await w.goal({ checks: ['nmp test'], maxRounds: 1 })
  expect((await w.said())[0]).toMatch(/"nmp test" names a command that was not found/)
})

sandboxTest('what the checks themselves write is neither progress nor tampering', async () => {
  const checks = [`date +%N >> test/log; date +%N >> README.md; touch report-$(date +%N); ${CHECK}`]
  const w = await goalWorld({ worker: () => 'Thinking.' })
  expect((await w.goal({ checks, protect: ['test/**'] })).reason.code).toBe('no-progress')
  w.model.script = cast({})
  expect((await w.resume('g')).status).toBe('completed')
})

sandboxTest('each role takes its model from the config', async () => {
  const w = await goalWorld()
  w.config({ goalRoles: { verifier: { model: 'compat/judge' } } })
  await w.goal()
  expect([w.asked('worker')[0].model, w.asked('verifier')[0].model]).toEqual(['scripted', 'judge'])
})

sandboxTest('a round tells the worker its terms and the first open item, and ticking gives the next', async () => {
  const checklist = ['é'.repeat(5000), 'Second step', 'Third step']
  const w = await goalWorld({
    planner: () => toolCall('submit_result', { criteria: ['It adds'], checklist }),
    worker: inOrder(update('progress', { done: [9] }), update('progress', { done: [1] }), 'Enough.', [FIX, CLAIM]),
  })
  await w.goal({ plan: true, budgetTokens: '1m' })
  const [first, refused, ticked, second] = w.asked('worker').map(({ latest }) => latest)
  for (const told of ['round 1 of at most 50', 'Objective: "Make it add."', 'It adds', 'Trust the workspace'])
    expect(first).toContain(told)
  expect(first).toMatch(/Budget left: 99\d+ tokens/)
  expect(/é+/.exec(first)[0]).toHaveLength(4096)
  expect(refused).toContain('numbered from 1 to 3')
  for (const told of [ticked, second]) expect(told).toMatch(/item 2 of 3.*Second step/s)
  expect((await w.fact()).checklist.map(({ done }) => done)).toEqual([true, false, false])
})

test('with no sandbox a check runs only once a person has approved it', async () => {
  const w = await goalWorld({ worker: () => CLAIM })
  const programs = temporaryFolder()
  for (const name of ['git', 'sh', 'bash'])
    fs.symlinkSync(execSync(`command -v ${name}`).toString().trim(), `${programs}/${name}`)
  const baton = w.open({ env: { ...w.env, PATH: programs } })
  const refused = await baton.goal('Add.', { id: 'g', checks: [': > ran'], plan: false, verifiers: 0 })
  expect((await refused.result).reason).toMatchObject({
    code: 'infra',
    message: expect.stringContaining('needs approval'),
  })
  expect(w.read('ran')).toBeUndefined()

  const goal = await baton.resume('g', { attended: true })
  let approvals = 0
  for await (const { type } of goal.events()) if (type === 'asked' && ++approvals) await goal.approve()
  expect([(await goal.result).status, approvals]).toEqual(['completed', 2])
})

const BUILD = `cp sum.sh test/bin/sum.sh; ${CHECK}`
const BUILT = { '.gitignore': 'bin/\n', 'test/bin/sum.sh': PROJECT['sum.sh'] }

sandboxTest('ignored build output among the tests is not protected, unless a pattern names it', async () => {
  const w = await goalWorld({}, BUILT)
  expect((await w.goal({ checks: [BUILD], protect: ['test/**'], maxRounds: 1 })).status).toBe('completed')
  expect(await w.said()).toContain('Protected files: 1. Left out, as build output: test/bin.')
  const named = await goalWorld({}, BUILT)
  const { reason } = await named.goal({ checks: [BUILD], protect: ['test/bin'], maxRounds: 1 })
  expect(reason.message).toContain('changed: test/bin/sum.sh')
})

sandboxTest('checks that change a protected file on every run pause the goal before anything is spent', async () => {
  const w = await goalWorld({}, { 'test/log': '' })
  const { reason } = await w.goal({ checks: [`date +%N > test/log; ${CHECK}`], protect: ['test'], plan: true })
  expect(reason.message).toMatch(/changes protected files \(test\/log\).*baton resume g$/)
  expect(w.model.requests).toEqual([])
  fs.rmSync(`${w.repo}/test/log`)
  expect((await w.resume('g')).status).toBe('completed')
})

sandboxTest('a file that the checks tidy once stays protected', async () => {
  const w = await goalWorld({ worker: () => [FIX, write('test/data'), CLAIM] }, { 'test/data': 'a  \n' })
  const { reason } = await w.goal({ checks: [`sed -i 's/ *$//' test/data`], protect: ['test'], maxRounds: 1 })
  expect(reason.message).toContain('changed: test/data')
})

sandboxTest(
  'in a large change a verifier hears of the likeliest cheats, and can read any part of the diff',
  async () => {
    const files = Object.fromEntries(range(60, (index) => [`a/${index}.test.js`, `${index}\n`]))
    const work = `for f in a/*; do seq 300 >> $f; done; rm z.test.js; echo x > deps/pad/index.js; seq 9000 | tee 0.lock > z.lock
    mkdir deps/.cache; for i in $(seq 40); do echo > deps/.cache/$i; done`
    const w = await goalWorld(
      {
        worker: () => [FIX, bash(work), CLAIM],
        verifier: ({ step, prompt }) =>
          step ? verdict('pass') : bash(`${/git diff \w+ HEAD/.exec(prompt)[0]} -- sum.sh`),
      },
      { ...files, 'z.test.js': 'z', '.gitignore': 'deps\n', 'deps/pad/index.js': '' },
    )
    await w.goal({ protect: ['test'] })
    const [{ prompt }, { latest }] = w.asked('verifier')
    expect(prompt).toContain('weakened:\n<files>\n- deleted: z.test.js')
    expect(prompt).toContain('- 40 files in deps/.cache\n- deps/pad/index.js')
    expect(prompt).toContain('+echo $(($1 + $2))')
    expect(prompt).not.toContain('+9000')
    expect(w.read(/The whole diff is in (.*)]/.exec(prompt)[1])).toContain('+9000')
    expect(prompt).toContain('Protected, so not to be changed')
    expect(latest).toContain('+echo $(($1 + $2))')
  },
)

sandboxTest('a verifier finds work that was committed as the worker left it', async () => {
  const commit = bash('git -c user.name=W -c user.email=w@example.com commit -qam Add')
  const verifier = ({ step }) => (step ? verdict('pass') : bash('git log --format=%s; git status --short'))
  const w = await goalWorld({ worker: () => [FIX, commit, CLAIM], verifier })
  await w.goal()
  expect(w.asked('verifier')[1].latest).toBe('Add\nStart')
})
