import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { sandboxTest } from '../../../test/workspace.ts'
import { project } from './folder.cases.ts'

const FILES = { a: 'one', '.gitignore': 'node_modules\n*.o\n', 'node_modules/dep/index.js': 'dep', 'out/x.o': 'object' }

async function copied(p, options) {
  const git = await p.open(options)
  const snapshot = await git.snapshot()
  p.write('a', 'later')
  await git.makeCopy('v', snapshot)
  return { git, snapshot, copy: git.workspace.treePath('v') }
}

test('a copy has the snapshot, the ignored files and the history, and nothing done in it reaches the workspace', async () => {
  const p = project(FILES)
  p.sh('ln -s "$PWD/a" absolute; ln -s "$PWD/out" node_modules/own; echo beside > ../beside; ln -s ../beside outer')
  const { git, copy } = await copied(p, { sandbox: 'full-access', limits: { copiedFiles: 1 } })
  expect(await git.ignored()).toEqual(['node_modules/', 'out/'])
  expect(p.sh('cat a node_modules/dep/index.js out/x.o outer; git status -s a', copy)).toBe('onedepobjectbeside\n')
  expect(p.sh('git log --format=%s', copy)).toBe('Uncommitted changes\nStart\n')

  p.sh('for f in absolute node_modules/dep/index.js node_modules/own/x.o; do echo x > $f; done; git branch b', copy)
  expect(['a', 'node_modules/dep/index.js', 'out/x.o'].map(p.read)).toEqual(['later', 'dep', 'object'])
  expect(p.git('branch')).toBe('* main\n')
})

sandboxTest('in a sandbox a large ignored folder is linked: it can be read and added to, and not changed', async () => {
  const p = project(FILES)
  const { git } = await copied(p, { limits: { copiedFiles: 2 } })
  const command = 'cd node_modules; cat dep/index.js; mkdir .cache && echo made; echo x > dep/index.js'
  const { output, exitCode } = await git.workspace.at({ tree: 'v' }).exec(command)
  expect([output.slice(0, 7), exitCode === 0]).toEqual(['depmade', false])
  expect([p.read('node_modules/dep/index.js'), fs.readdirSync(p.at('node_modules'))]).toEqual(['dep', ['dep']])
})

test('a copy can be made again and removed again, outside git too', async () => {
  const p = project(FILES, { init: false })
  const { git, snapshot, copy } = await copied(p)
  p.sh('echo x > a; mkdir junk; touch junk/x; chmod 500 junk', copy)
  await git.makeCopy('v', snapshot)
  expect([p.read(`${copy}/a`), p.read(`${copy}/junk/x`)]).toEqual(['one', undefined])
  await git.removeCopy('v')
  await git.removeCopy('v')
  expect([fs.readdirSync(path.dirname(copy)), p.read('node_modules/dep/index.js')]).toEqual([[], 'dep'])
})
