// What the dashboard and traces cost.
import { once } from 'node:events'
import http from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { hang } from 'baton-agents/testing'
import { chromium } from 'playwright-core'
import { openDashboard } from '../harness/doors.mjs'
import { gaps, inTurn, quantile, range } from '../harness/measure.mjs'
import { beside, heading, table, target } from '../harness/report.mjs'
import { completed, FAN_OUT, fanOut, inWorld } from '../harness/world.mjs'

/** A thousand runs. The largest stays live, with 16 agents at work, so the page is measured while it updates. */
async function fill({ baton, model }) {
  for (const _ of range(998)) await completed(baton.run('Go.'))
  model.script = ({ raw }) => (raw.includes('Hold on') ? hang() : 'ok')
  const script = `${FAN_OUT}\nawait parallel(Array.from({ length: 16 }, () => () => agent('Hold on')))`
  await baton.workflow({ script }, { id: 'large', maxAgents: 20_000, args: { agents: 10_000 } })
  while ((await baton.summary('large')).agents.total < 10_016 || model.inFlight < 16) await sleep(200)
}

async function api({ baton }, { ask }) {
  const { seq, status, tasks } = await baton.status('large')
  const seen = { after: seq, status, working: tasks.filter(({ endedAt }) => !endedAt).map(({ id }) => id) }
  const { inProcess, listed, list, ...ofRun } = await inTurn(5, {
    inProcess: () => baton.status('large'),
    'a run of 10,000 tasks': () => ask('runs/large'),
    'a live update of it': () => ask('runs/large/changes', seen),
    'its spend over time': () => ask('runs/large/history'),
    'one of its transcripts': () => ask('tasks/large.5000/transcript'),
    listed: () => baton.list(),
    list: () => ask('runs'),
  })
  return [
    ...Object.entries(ofRun).map(([what, { ms }]) => beside(`API, ${what}`, ms, '`baton.status()`', inProcess.ms)),
    beside('API, a list of 1,000 runs', list.ms, '`baton.list()`', listed.ms),
  ]
}

async function browse(w, { url }) {
  const browser = await chromium.launch({ executablePath: (await w.exec(['which', 'chromium'])).trim() })
  w.onClose(() => browser.close())
  const page = await browser.newPage({ viewport: { width: 1360, height: 850 } })

  /** From navigation to the paint. */
  const open = (address, selector) => async () => {
    await page.goto('about:blank')
    await page.goto(url.origin + address + url.search, { waitUntil: 'commit' })
    const ms = await page.evaluate(async (wanted) => {
      do await new Promise(requestAnimationFrame)
      while (!document.querySelector(wanted))
      await new Promise(setTimeout)
      return performance.now()
    }, selector)
    return { figures: { ms } }
  }
  const openWhole = open('/runs/large', '.spend .line[d*=V]')
  const { small, list, large, whole } = await inTurn(3, {
    small: open('/runs/first', '.task-row'),
    list: open('/', '[role=option]'),
    large: open('/runs/large', '.task-row'),
    whole: openWhole,
  })

  await openWhole()
  // A search unfolds every phase.
  await page.getByRole('searchbox').fill('large')
  async function slowFrame(pixels) {
    const times = await page.locator('[role=tree]').evaluate(async (tree, step) => {
      const frames = []
      for (; frames.length < 200; tree.scrollTop += step) frames.push(await new Promise(requestAnimationFrame))
      return frames
    }, pixels)
    return quantile(gaps(times), 0.95)
  }
  const opening = (what, { ms }) => beside(`Page, ${what}`, ms, 'A run of 2 tasks', small.ms)
  return [
    opening('a list of 1,000 runs', list),
    { ...opening('a run of 10,000 tasks', large), Target: target('at most 1 s', large.ms <= 1000) },
    opening('the same, until its spend is drawn', whole),
    beside('A frame while scrolling 10,000 rows, 95th percentile', await slowFrame(90), 'At rest', await slowFrame(0)),
  ]
}

async function traces(w) {
  const collectors = range(2, () =>
    http.createServer((request, response) => request.resume().on('end', () => response.end())),
  )
  await Promise.all(collectors.map((each) => once(each.listen(0, '127.0.0.1'), 'listening')))
  const [listening, closed] = collectors.map((each) => `http://127.0.0.1:${each.address().port}`)
  w.onClose(() => collectors[0].close())
  collectors[1].close()
  const to = (endpoint) => () => w.cli(fanOut(1000), { env: { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint } })
  const { off, on, down } = await inTurn(3, { off: to(''), on: to(listening), down: to(closed) })
  return [
    beside('1,000 agents with traces', on.ms, 'Without', off.ms),
    beside('The same, with the collector down', down.ms, 'Without', off.ms),
  ]
}

heading('Dashboard and traces')
const rows = await inWorld({}, async (w) => {
  await fill(w)
  const dashboard = await openDashboard(w)
  return [...(await api(w, dashboard)), ...(await browse(w, dashboard))]
})
table([...rows, ...(await inWorld({}, traces))])
