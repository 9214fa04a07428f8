// Makes docs/images/dashboard.png: Chromium on `baton ui`, during a real run against the scripted model.
// Run `npm run build` first. It takes about a minute, since the model takes its time as a real one would.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { chromium } from 'playwright-core'
import { createBaton } from '../dist/index.js'
import { hang, httpError, startScriptedModel, toolCall } from '../dist/testing.js'

const AREAS = 'auth billing cart catalog checkout email orders search shipping users'.split(' ')
const PARTS = 'index routes service store schema events errors cache client queue jobs config hooks types'.split(' ')
const FILES = AREAS.flatMap((area) => PARTS.map((part) => `src/${area}/${part}.js`))
const TOO_LARGE = ['src/catalog/schema.js', 'src/email/types.js']
const DONE_BEFORE_THE_PICTURE = 104

const SCRIPT = `
export const meta = { name: 'migrate-to-esm', phases: [{ title: 'Survey' }, { title: 'Migrate' }, { title: 'Review' }] }
phase('Survey')
await parallel(args.areas.map((area) => () => agent('Survey src/' + area, { label: area })))
phase('Migrate')
const policy = ask('Three packages ship only CommonJS. How should they be imported?', {
  schema: { enum: ['Default import', 'createRequire', 'Replace them'] },
})
await parallel(args.areas.map((area) => async () => {
  const files = args.files.filter((file) => file.startsWith('src/' + area))
  await parallel(files.map((file) => () => agent('Migrate ' + file, { label: file, phase: 'Migrate' })))
  return agent('Review src/' + area, { label: area, phase: 'Review' })
}))
return await policy
`

/** The same for the same text, from 0 to 1, so that the picture hardly changes from one making to the next. */
const chance = (text) => ([...text].reduce((hash, letter) => (hash * 131 + letter.charCodeAt(0)) % 1009, 7) % 101) / 100

async function reply({ prompt, step }) {
  const [verb, subject] = prompt.split(' ')
  const luck = chance(prompt + step)
  await sleep(500 + 2600 * luck ** 2)
  if (step && TOO_LARGE.includes(subject)) return httpError(400, { message: 'The request is larger than allowed.' })
  const usage = {
    inputTokens: 9000 + step * 7000,
    cachedInputTokens: step * 9000,
    outputTokens: Math.round(100 + 2000 * luck),
  }
  const calls =
    verb === 'Migrate'
      ? [toolCall('read', { path: subject }), toolCall('write', { path: subject, content: 'export default {}\n' })]
      : [toolCall('grep', { pattern: 'require', path: subject })]
  if (step < calls.length) return { calls: [calls[step]], usage }
  return FILES.indexOf(subject) < DONE_BEFORE_THE_PICTURE ? { text: 'Done.', usage } : hang()
}

// A fixed folder, because the picture shows its name.
const root = path.join(os.tmpdir(), 'acme')
const cwd = path.join(root, 'shop')
fs.mkdirSync(root)
const model = await startScriptedModel(reply)
const env = {
  PATH: process.env.PATH,
  HOME: root,
  BATON_HOME: path.join(root, 'baton'),
  BATON_MODEL: 'compat/scripted',
  BATON_BASE_URL: model.url,
  BATON_API_KEY: 'none',
}
function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, content)
}
for (const file of FILES) write(path.join(cwd, file), 'module.exports = {}\n')
const price = { input: 3, cacheRead: 0.3, output: 15 }
write(path.join(env.BATON_HOME, 'config.json'), JSON.stringify({ models: { 'compat/scripted': { price } } }))

const baton = createBaton({ env, cwd })
const ui = spawn(process.execPath, ['dist/baton.cjs', 'ui', '--port', '0'], { env })
const browser = await chromium.launch({ executablePath: execFileSync('which', ['chromium']).toString().trim() })
try {
  const url = new URL(await once(ui.stdout, 'data').then(String))
  const args = { areas: AREAS, files: FILES }
  const run = await baton.workflow({ script: SCRIPT }, { id: 'shop-to-esm', args, attended: true, budgetUsd: 25 })
  const page = await browser.newPage({ viewport: { width: 1360, height: 850 }, deviceScaleFactor: 1.5 })
  while ((await run.status()).agents.completed < DONE_BEFORE_THE_PICTURE) await sleep(100)
  await page.goto(`${url.origin}/runs/${run.id}${url.search}`)
  await page.locator('.spend .line[d*=V]').waitFor()
  await page.screenshot({ path: 'docs/images/dashboard.png' })
} finally {
  ui.kill()
  await Promise.all([browser.close(), baton.close()])
  await model.close()
  fs.rmSync(root, { recursive: true })
}
