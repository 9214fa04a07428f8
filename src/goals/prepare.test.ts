import { expect, test } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { bash, CHECK, CLAIM, FIX, goalWorld } from './roles.cases.ts'

test('bad input is refused before a run exists', async () => {
  const w = await goalWorld()
  await expect(w.baton.goal(' \n')).rejects.toThrow('The objective is empty')
  for (const [options, message] of [
    [{ verifiers: '-1' }, '(--verifiers) cannot be "-1"'],
    [{ verifiers: 5000 }, 'more than the run may have'],
    [{ maxRounds: 0 }, '(--max-rounds) cannot be 0'],
    [{ maxRounds: '2.5' }, 'whole number'],
    [{ checks: [' '] }, 'Expected a command'],
    [{ protect: ['test/**', 'tests/**'] }, '--protect "tests/**" matches no file'],
    [{ protect: ['test/**', '!**/*.sh'] }, 'matches no file'],
    [{ protect: ['!test'] }, 'matches no file'],
    [{ protect: ['../*'] }, 'outside the workspace'],
  ])
    await expect(w.start(options)).rejects.toThrow(message)
  w.config({ goalRoles: { strategist: { agentType: 'nobody' } } })
  await expect(w.start()).rejects.toThrow(/strategist.*Unknown agent type "nobody"/)
  expect([await w.baton.list(), w.model.requests]).toEqual([[], []])
})

sandboxTest('protected paths are understood as people write them', async () => {
  const names = [
    'app/[id]/page (1).ts',
    'app/i/page 1.ts',
    'données/é.txt',
    'a.json',
    'deep/b.json',
    'lib/x.test.ts',
    'lib/x.ts',
    'test/out/log',
  ]
  const w = await goalWorld({}, Object.fromEntries(names.map((name) => [name, ''])))
  const protect = ['app/[id]', `${w.repo}/données`, './test/', '!test/out', '*.json', '**/*.{test,spec}.ts']
  await w.goal({ protect, verifiers: 0 })
  const { protection } = (await w.events('g')).find(({ type }) => type === 'goal.baseline')
  expect(Object.keys(protection.hashes)).toEqual([
    'app/[id]/page (1).ts',
    'données/é.txt',
    'test/sum.sh',
    'a.json',
    'lib/x.test.ts',
  ])
})

sandboxTest('the caches that running the tests leaves among them are not tampering', async () => {
  const w = await goalWorld({
    worker: () => [FIX, bash('mkdir test/__pycache__; touch test/__pycache__/a.pyc'), CLAIM],
  })
  expect((await w.goal({ protect: ['test/**'], verifiers: 0 })).result.rounds).toBe(1)
})

sandboxTest('the command takes its objective from standard input, and each flag', async () => {
  const w = await goalWorld()
  const flags = ['--check', CHECK, '--check', 'true', '--protect', 'test/**', '--verifiers', '2', '--max-rounds', '7']
  const { code, json } = await w.spawn(['goal', '-', ...flags, '--no-plan', '--id', 'g', '--json'], {
    input: 'Add.\r\n',
  }).done
  expect([code, json.result.verified]).toEqual([0, true])
  expect(await w.fact()).toMatchObject({
    objective: 'Add.',
    maxRounds: 7,
    criteria: [],
    checks: [{}, {}],
    verdicts: [{}, {}],
  })
  expect((await w.cli('goal', 'Add.', '--verifiers', 'many')).code).toBe(2)
})
