// Makes docs/images/terminal.png from a real run against the scripted model. Needs `npm run build` and Chromium.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { hang, httpError, startScriptedModel, toolCall } from '../dist/testing.js'
import { inTerminal } from '../test/terminal.mjs'
import { savePicture, screenHtml } from './terminal-picture.mjs'

const AREAS = ['api', 'auth', 'billing', 'db', 'jobs', 'mail', 'search', 'store', 'ui', 'users']
const NAMES = 'cache client config errors events format index limits model parse queue retry routes schema session'
const FILES = NAMES.split(' ').flatMap((name) => AREAS.map((area) => `src/${area}/${name}.js`))
const FAILS = 31
const DONE = 92

const WORKFLOW = `export const meta = {
  name: 'move-to-esm',
  phases: [{ title: 'Survey' }, { title: 'Convert' }, { title: 'Review' }],
}
phase('Survey')
await parallel(['imports', 'tests', 'build'].map((topic) => () => agent('Survey the ' + topic)))
log('${FILES.length} files use require().')
phase('Convert')
await parallel(args.map((file) => () => agent('Convert ' + file, { label: file })))`

/** The first agents finish, and the ones after them stay at work for the picture. */
async function script({ prompt, step }) {
  const file = prompt.split(' ')[1]
  const index = FILES.indexOf(file)
  const usage = { inputTokens: 3900 + step * 2100 + ((index * 137) % 1500), outputTokens: 240 + ((index * 53) % 400) }
  await sleep(250 + ((Math.abs(index) * 97) % 500))
  if (index === FAILS) return httpError(400, { message: 'The request was blocked by a content filter' })
  if (step === 0) return { usage, calls: [toolCall('read', { path: index < 0 ? 'package.json' : file })] }
  if (index < DONE) return { usage, text: 'Done.' }
  return index % 3 ? hang() : { usage, calls: [toolCall('bash', { command: `npm test -- ${path.dirname(file)}` })] }
}

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-picture-')))
const write = (name, text) => {
  fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true })
  fs.writeFileSync(path.join(root, name), text)
}
for (const file of FILES) write(`shop/${file}`, "const path = require('node:path')\n")
write('shop/package.json', JSON.stringify({ scripts: { test: 'sleep 60; true' } }))
write('shop/move-to-esm.js', WORKFLOW)
write('home/config.json', JSON.stringify({ models: { 'compat/scripted': { price: { input: 3, output: 15 } } } }))

const model = await startScriptedModel(script)
const here = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url))
const flags = ['--id', 'esm', '--concurrency', '12', '--budget-usd', '10', '--args', JSON.stringify(FILES)]
const terminal = inTerminal(process.execPath, [here('dist/baton.cjs'), 'workflow', 'move-to-esm.js', ...flags], {
  cwd: path.join(root, 'shop'),
  columns: 100,
  rows: 26,
  env: {
    PATH: process.env.PATH,
    HOME: path.join(root, 'user'),
    BATON_HOME: path.join(root, 'home'),
    BATON_MODEL: 'compat/scripted',
    BATON_BASE_URL: model.url,
    BATON_API_KEY: 'none',
  },
})
try {
  while (!terminal.screen().includes(`${DONE - 1}/${FILES.length}`)) {
    if (terminal.ended) throw new Error(`The run ended early:\n${terminal.history()}`)
    await sleep(50)
  }
  await sleep(2000)
  await savePicture(screenHtml(terminal.emulator), here('docs/images/terminal.png'))
} finally {
  await terminal.kill('SIGINT')
  await model.close()
  fs.rmSync(root, { recursive: true })
}
