import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { BIN, world } from '../../test/world.ts'
import { packageFile } from '../kernel/package.ts'

/** The built launcher, beside a program of two scripts. */
async function installed() {
  const w = await world()
  w.write('baton.cjs', fs.readFileSync(BIN, 'utf8'))
  w.write('cli/main.js', 'console.log(require("./word.js").word())')
  w.write('cli/word.js', 'exports.word = () => "one"')
  const start = () => execFileSync(process.execPath, [`${w.repo}/baton.cjs`], { encoding: 'utf8', env: {} }).trim()
  return { w, start, kept: `${w.repo}/compiled/${process.version}/word.js` }
}

test('compiled code is kept at the first start, and left alone at the next', async () => {
  const { start, kept } = await installed()
  expect(start()).toBe('one')
  fs.utimesSync(kept, 1, 1)
  expect([start(), fs.statSync(kept).mtimeMs]).toEqual(['one', 1000])
})

test('an edited script is compiled again, even if its length is the same', async () => {
  const { w, start } = await installed()
  start()
  w.write('cli/word.js', 'exports.word = () => "two"')
  expect(start()).toBe('two')
})

test('damaged compiled code is never run, and is replaced', async () => {
  const { start, kept } = await installed()
  start()
  const whole = fs.readFileSync(kept, 'latin1')
  for (const damaged of [whole.replace('one', 'two'), whole.slice(0, 100), '']) {
    fs.writeFileSync(kept, damaged, 'latin1')
    expect(start()).toBe('one')
    expect(fs.readFileSync(kept, 'latin1')).toContain('one')
  }
})

test('what a workflow keeps serves the next start, though it changes V8’s flags', async () => {
  const w = await world(undefined, { 'flow.js': 'return 1' })
  const copy = `${w.root}/baton`
  for (const name of ['package.json', 'dist/baton.cjs', 'dist/cli', 'dist/script-worker.cjs', 'dist/script-guest.js'])
    fs.cpSync(packageFile(name), `${copy}/${name}`, { recursive: true })
  fs.symlinkSync(packageFile('node_modules'), `${copy}/node_modules`)
  const kept = `${copy}/dist/compiled/${process.version}/main.js`
  const start = () =>
    execFileSync(process.execPath, [`${copy}/dist/baton.cjs`, 'workflow', 'flow.js'], {
      cwd: w.repo,
      env: w.env,
      stdio: 'ignore',
    })
  start()
  fs.utimesSync(kept, 1, 1)
  start()
  expect(fs.statSync(kept).mtimeMs).toBe(1000)
})

test('Baton runs where it cannot keep compiled code', async () => {
  const { w, start } = await installed()
  w.write('compiled', 'A file is in the way.')
  expect(start()).toBe('one')
})
