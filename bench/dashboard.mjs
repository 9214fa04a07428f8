// What the dashboard and traces cost, each beside a baseline. Usage: npm run build && node bench/dashboard.mjs [ROUNDS]
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import os from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { chromium } from 'playwright-core'
import { createBaton } from '../dist/index.js'
import { hang, startScriptedModel } from '../dist/testing.js'

const ROUNDS = Number(process.argv[2] ?? 7)
const BIN = new URL('../dist/baton.js', import.meta.url).pathname
const cwd = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-bench-')))
const model = await startScriptedModel(({ prompt }) => (prompt === 'Wait' ? hang() : 'ok'), { record: false })
const env = {
  ...{ PATH: process.env.PATH, HOME: cwd, BATON_HOME: path.join(cwd, 'home') },
  ...{ BATON_MODEL: 'compat/scripted', BATON_BASE_URL: model.url, BATON_API_KEY: 'none' },
}
const FLOW = path.join(cwd, 'flow.js')
fs.writeFileSync(
  FLOW,
  `const many = (length, prompt) => parallel(Array.from({ length }, (_, n) => () => agent(prompt(n))))
  for (let part = 0; part < args.parts; part++) {
    phase('Part ' + part)
    await many(args.each, (n) => 'Mend src/' + part + '/file-' + n + '.ts')
  }
  await many(args.waiting ?? 0, () => 'Wait')`,
)

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)]

/** Takes turns, so that a busy machine slows all alike. A contestant may give its own time; the first is the baseline. */
async function compare(title, contestants) {
  const rows = Object.entries(contestants).map(([name, run]) => ({ name, run, times: [] }))
  for (let round = 0; round < ROUNDS; round++)
    for (const { run, times } of rows) {
      const began = performance.now()
      const own = await run()
      times.push(typeof own === 'number' ? own : performance.now() - began)
    }
  console.log(`\n${title}`)
  for (const { name, times } of rows) {
    const ms = quantile(times, 0.5)
    console.log(
      `  ${name.padEnd(44)}${ms.toFixed(1).padStart(8)} ms ${(ms / quantile(rows[0].times, 0.5)).toFixed(2)}x`,
    )
  }
}

const baton = createBaton({ env, cwd })
for (let count = 0; count < 998; count++) await (await baton.run('Go.')).result
await (await baton.workflow(FLOW, { id: 'small', args: { parts: 1, each: 10 } })).result
// It stays live, with 16 agents at work, so the page is measured while it updates.
await baton.workflow(FLOW, { id: 'large', maxAgents: 20_000, args: { parts: 10, each: 1000, waiting: 16 } })
while ((await baton.summary('large')).agents.total < 10_016 || model.inFlight < 16) await sleep(200)

const ui = spawn(process.execPath, [BIN, 'ui', '--port', '0'], { env })
const url = new URL(await once(ui.stdout, 'data').then(String))
async function ask(route, body) {
  const headers = { authorization: `Bearer ${url.searchParams.get('token')}` }
  const response = await fetch(`${url.origin}/api/${route}`, {
    headers,
    method: body && 'POST',
    body: JSON.stringify(body),
  })
  if (!response.ok) throw new Error(await response.text())
  return response.text()
}

const { seq, status, tasks } = await baton.status('large')
const seen = { after: seq, status, working: tasks.filter(({ endedAt }) => !endedAt).map(({ id }) => id) }
await compare('The API, on a run of 10,000 tasks', {
  'baton.status(), in process': () => baton.status('large'),
  'The whole run': () => ask('runs/large'),
  'A live update': () => ask('runs/large/changes', seen),
  'Spend over time, from the whole log': () => ask('runs/large/history'),
  'One transcript': () => ask('tasks/large.5000/transcript'),
})
const [whole, update] = [await ask('runs/large'), await ask('runs/large/changes', seen)]
console.log(
  `  The whole run is ${Math.round(whole.length / 1000)} kB, and an update ${Math.round(update.length / 1000)} kB`,
)
await compare('The API, on a store of 1,000 runs', {
  'baton.list(), in process': () => baton.list(),
  'The list': () => ask('runs'),
})

const browser = await chromium.launch({ executablePath: execFileSync('which', ['chromium']).toString().trim() })
const page = await browser.newPage({ viewport: { width: 1360, height: 850 } })
await page.addInitScript(() => {
  globalThis.painted = (selector) =>
    new Promise(function look(resolve) {
      requestAnimationFrame(() =>
        document.querySelector(selector) ? setTimeout(() => resolve(performance.now())) : look(resolve),
      )
    })
})
async function open(address, selector) {
  await page.goto('about:blank')
  await page.goto(url.origin + address + url.search, { waitUntil: 'commit' })
  return page.evaluate((each) => painted(each), selector)
}
await compare('The page, from navigation to the paint', {
  'A run of 10 tasks': () => open('/runs/small', '.task-row'),
  'A list of 1,000 runs': () => open('/', '[role=option]'),
  'A run of 10,000 tasks': () => open('/runs/large', '.task-row'),
  'The same, until its spend is drawn': () => open('/runs/large', '.spend .line[d*=V]'),
})

await open('/runs/large', '.spend .line[d*=V]')
// A search unfolds every phase.
await page.getByRole('searchbox').fill('large')
console.log('\nFrames, in a live tree of 10,000 rows')
for (const [name, pixels] of Object.entries({ 'At rest': 0, 'Scrolling 90 pixels a frame': 90 })) {
  const frames = await page.locator('[role=tree]').evaluate(async (tree, step) => {
    const times = []
    while (times.length < 400) {
      tree.scrollTop += step
      times.push(await new Promise(requestAnimationFrame))
    }
    return times.slice(1).map((time, index) => time - times[index])
  }, pixels)
  const figures = [0.5, 0.95, 1].map((share) => quantile(frames, share).toFixed(0))
  console.log(`  ${name.padEnd(44)}median ${figures[0]} ms, 95% ${figures[1]} ms, longest ${figures[2]} ms`)
}
await browser.close()
ui.kill()
await baton.close()

const collector = http.createServer((request, response) => request.resume().on('end', () => response.end()))
const closed = http.createServer()
const [up, down] = await Promise.all(
  [collector, closed].map((each) =>
    once(each.listen(0, '127.0.0.1'), 'listening').then(() => `http://127.0.0.1:${each.address().port}`),
  ),
)
closed.close()
const fanOut = (endpoint) => async () => {
  const args = [BIN, 'workflow', FLOW, '--args', '{"parts":1,"each":1000}']
  const [code] = await once(
    spawn(process.execPath, args, { cwd, env: { ...env, OTEL_EXPORTER_OTLP_ENDPOINT: endpoint }, stdio: 'ignore' }),
    'exit',
  )
  if (code) throw new Error(`The run exited with ${code}`)
}
await compare('Traces, on a whole run of 1,000 agents', {
  Off: fanOut(''),
  On: fanOut(up),
  'On, with the collector down': fanOut(down),
})

collector.close()
await model.close()
fs.rmSync(cwd, { recursive: true })
