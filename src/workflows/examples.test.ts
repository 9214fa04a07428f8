import { execFile } from 'node:child_process'
import { copyFileSync, mkdirSync, symlinkSync } from 'node:fs'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { occurrences } from '../../test/world.ts'
import { packageFile } from '../kernel/package.ts'
import { httpError, toolCall } from '../testing/index.ts'
import { obey, stage } from './setup.cases.ts'

const node = (args, options) => promisify(execFile)(process.execPath, args, options)

sandboxTest('the migration merges each file, repairs the tests, and mends a failure alone', async () => {
  let broken = true
  const files = { 'a.txt': 'OLD', 'b c.txt': 'OLD', 'é.txt': 'OLD', 'other.txt': '' }
  const w = await stage(({ prompt, step }) => {
    const [, path] = /^Change (.*), and no other/.exec(prompt) ?? []
    if (broken && path === 'é.txt') return httpError(400)
    return step ? 'Done.' : toolCall('write', { path: path ?? 'repaired', content: 'NEW' })
  }, files)
  const args = { find: 'OLD', task: 'Say NEW.', test: 'grep -q OLD a.txt || test -e repaired' }
  const first = await w.cli(
    'workflow',
    packageFile('examples/migrate.workflow.js'),
    '--args',
    JSON.stringify(args),
    '--id',
    'r',
    '--json',
  )
  expect(first).toMatchObject({ code: 4, json: { result: { migrated: 2, failed: ['é.txt'] } } })

  broken = false
  w.asked()
  expect(await w.cli('resume', 'r', '--retry-failed', '--json')).toMatchObject({
    code: 0,
    json: { result: { migrated: 3 } },
  })
  expect(w.asked()).toEqual([expect.stringContaining('é.txt')])
  expect(Object.keys(files).map(w.read)).toEqual(['NEW', 'NEW', 'NEW', ''])
})

test('the flow that asks carries out the plan that the person picks', async () => {
  const w = await stage(({ prompt }) => /aiming for (.*):/.exec(prompt)?.[1] ?? prompt)
  const { code, err } = await w.cli(
    'workflow',
    packageFile('examples/choose.workflow.ts'),
    '--args',
    'Tidy.',
    '--id',
    'r',
  )
  const closing = err.slice(err.search(/ r paused/))
  expect([code, occurrences(closing, 'Which one?')]).toEqual([3, 1])
  expect(closing).toMatch(/baton answer r VALUE.*baton resume r/s)
  await w.cli('answer', 'r', '2')
  expect(await w.cli('resume', 'r')).toMatchObject({ code: 0, out: 'Tidy.\n\nFollow this plan:\nthe least risk\n' })
})

test('the program runs a workflow through the library', async () => {
  const w = await stage(obey)
  const { stdout } = await node([packageFile('examples/library.mjs'), 'README.md'], { cwd: w.repo, env: w.env })
  expect(stdout).toBe('README.md: Say in one sentence what README.md is for.\n')
})

test('an editor finds no fault in a typed script but its top-level returns, and finds a wrong option', async () => {
  const w = await stage(obey, { 'wrong.mts': "await agent('a', { isolation: 'remote' })" }, { git: false })
  const flags = '--noEmit --strict --lib es2023 --module nodenext --target es2023'.split(' ')
  mkdirSync(`${w.repo}/node_modules`)
  symlinkSync(packageFile(''), `${w.repo}/node_modules/baton-agents`)
  copyFileSync(packageFile('examples/choose.workflow.ts'), `${w.repo}/choose.mts`)
  const { stdout } = await node([packageFile('node_modules/typescript/bin/tsc'), ...flags, 'choose.mts', 'wrong.mts'], {
    cwd: w.repo,
  }).catch((error) => error)
  const faults = stdout.split('\n').filter((line) => /error TS(?!1108)/.test(line))
  expect(faults).toEqual([expect.stringContaining('wrong.mts')])
})
