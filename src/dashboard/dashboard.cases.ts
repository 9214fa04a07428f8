// A world with the dashboard beside it, and a browser to look at that.
import fs from 'node:fs'
import path from 'node:path'
import { chromium } from 'playwright-core'
import { afterAll, beforeAll, beforeEach, expect, onTestFinished } from 'vitest'
import { world } from '../../test/world.ts'
import { serveDashboard } from './server.ts'

export const fanOut = (count, options = '{}') => ({
  script: `phase('Mend')
  return parallel(Array.from({ length: ${count} }, (_, n) => () => agent('File ' + n + '.', ${options})))`,
})

export async function withDashboard(w) {
  let server
  const ui = {
    async start(options = {}) {
      server = await serveDashboard(w.open(), { home: w.home, ...options })
      ui.url = new URL(server.url)
      ui.token = ui.url.searchParams.get('token')
    },
    async stop() {
      await server?.close()
      server = undefined
    },
    /** With a body it is a POST. Gives `{ status, body }`. */
    async ask(route, body) {
      const response = await fetch(`${ui.url.origin}/api/${route}`, {
        method: body === undefined ? 'GET' : 'POST',
        headers: { authorization: `Bearer ${ui.token}` },
        body: typeof body === 'object' ? JSON.stringify(body) : body,
      })
      return { status: response.status, body: await response.json() }
    },
    read: async (route, body) => (await ui.ask(route, body)).body,
  }
  onTestFinished(ui.stop)
  await ui.start()
  return Object.assign(w, { ui })
}

export const dashboardWorld = async (...args) => withDashboard(await world(...args))

const CHROMIUM = (process.env.PATH ?? '')
  .split(path.delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => path.join(folder, name)))
  .find(fs.existsSync)

/**
 * Gives the function that opens a page. Its test fails if the page throws, breaks its policy or asks another site for
 * anything. Where there is no browser the file's tests skip, except in CI.
 */
export function useBrowser() {
  const isSkipped = !CHROMIUM && process.env.CI !== 'true'
  let browser
  beforeEach(({ skip }) => skip(isSkipped, 'Chromium is not on the PATH'))
  beforeAll(async () => void (isSkipped || (browser = await chromium.launch({ executablePath: CHROMIUM }))))
  afterAll(() => browser?.close())

  return async ({ ui }, address, { token = ui.token, ...options } = {}) => {
    const context = await browser.newContext({ reducedMotion: 'reduce', ...options })
    const faults = []
    context.on('weberror', (error) => faults.push(error.error().message))
    context.on(
      'console',
      (message) => message.text().startsWith('Failed to load resource') || faults.push(message.text()),
    )
    context.on('request', (request) => request.url().startsWith(ui.url.origin) || faults.push(request.url()))
    onTestFinished(async () => {
      await context.close()
      expect(faults).toEqual([])
    })
    const url = new URL(address, ui.url)
    if (token) url.searchParams.set('token', token)
    const page = await context.newPage()
    await page.goto(url.href)
    return Object.assign(page, {
      button: (name) => page.getByRole('button', { name, exact: true }),
      shows: (text, within = 'body') =>
        page.locator(within).getByText(text).filter({ visible: true }).first().waitFor(),
    })
  }
}
