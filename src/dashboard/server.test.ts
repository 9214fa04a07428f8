import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import { expect, test } from 'vitest'
import { until, world } from '../../test/world.ts'
import { hang } from '../testing/index.ts'
import { dashboardWorld } from './dashboard.cases.ts'

const statusOf = (url, options) =>
  new Promise((resolve, reject) =>
    http
      .request(url, options, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end(),
  )

test('baton ui prints a loopback URL whose token gives what ls gives, and stops cleanly', async () => {
  const w = await world()
  await w.run('Go.', { id: 'one' })
  const ui = w.spawn(['ui', '--port', '0'])
  await until(() => ui.out.endsWith('\n'))
  const url = new URL(ui.out)
  expect(url.hostname).toBe('127.0.0.1')
  const headers = { authorization: `Bearer ${url.searchParams.get('token')}` }
  expect(await (await fetch(`${url.origin}/api/runs`, { headers })).json()).toEqual((await w.cli('ls', '--json')).json)
  expect((await ui.kill('SIGTERM')).code).toBe(0)
})

test('by default a home has a port of its own, which outlasts a restart unless it is taken', async () => {
  const [w, other] = [await world(), await world()]
  async function start(world) {
    const ui = world.spawn(['ui'])
    await until(() => ui.out.endsWith('\n'))
    return { port: new URL(ui.out).port, kill: ui.kill }
  }
  const first = await start(w)
  await first.kill()
  expect((await start(w)).port).toBe(first.port)
  expect((await start(w)).port).not.toBe(first.port)
  other.write(path.join(other.home, 'dashboard-port'), 'damaged')
  expect((await start(other)).port).toMatch(/^\d+$/)
})

test('a port that is in use or is no port is refused with the remedy, and the key stays', async () => {
  const w = await dashboardWorld()
  const [taken, wrong] = await Promise.all([
    w.cli('ui', '--port', w.ui.url.port, '--new-token'),
    w.cli('ui', '--port', '70000'),
  ])
  expect(taken).toMatchObject({ code: 2, out: '', err: expect.stringMatching(/in use.*--port/) })
  expect(wrong).toMatchObject({ code: 2, err: expect.stringContaining('65535') })
  expect(fs.readFileSync(path.join(w.home, 'dashboard-key'), 'utf8')).toBe((await w.ui.read('key')).key)
})

test('nothing under /api answers or acts without the token', async () => {
  const w = await dashboardWorld(hang)
  await w.baton.run('Go.', { id: 'r' })
  const { origin, search } = w.ui.url
  for (const headers of [{}, { authorization: 'Bearer ' }, { authorization: `Bearer ${w.ui.token}x` }])
    for (const [method, route] of [
      ['GET', ''],
      ['GET', '/runs'],
      ['GET', `/runs/r${search}`],
      ['GET', '/key'],
      ['GET', '/nothing'],
      ['POST', '/tasks/r/cancel'],
    ])
      expect(await statusOf(`${origin}/api${route}`, { method, headers }), route).toBe(401)
  expect((await w.baton.summary('r')).status).toBe('running')
})

test('a foreign Host is refused even with the token, and a tunnel’s port is not', async () => {
  const { ui } = await dashboardWorld()
  const under = (host, route) =>
    statusOf(ui.url.origin + route, { headers: { host, authorization: `Bearer ${ui.token}` } })
  for (const host of ['other.example', 'localhost.other.example', `other.example:${ui.url.port}`])
    expect([await under(host, '/'), await under(host, '/api/runs')]).toEqual([403, 403])
  expect(await under('localhost:9000', '/api/runs')).toBe(200)
})

test('the page comes with a policy that allows only its own files, and is not stored', async () => {
  const { ui } = await dashboardWorld()
  const { headers } = await fetch(`${ui.url.origin}/tasks/r.1`)
  const policy = headers.get('content-security-policy')
  for (const rule of [
    "default-src 'none'",
    "script-src 'self'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ])
    expect(policy.split('; ')).toContain(rule)
  expect(policy).not.toMatch(/unsafe|\*|data:|http/)
  expect([headers.get('cache-control'), headers.get('referrer-policy')]).toEqual(['no-store', 'no-referrer'])
})

test('a token dies with its server, and the key is private and replaced on request or if it is damaged', async () => {
  const { ui, home } = await dashboardWorld()
  const file = path.join(home, 'dashboard-key')
  async function restart(options) {
    await ui.stop()
    await ui.start(options)
    return fs.readFileSync(file, 'utf8')
  }
  const [token, key] = [ui.token, fs.readFileSync(file, 'utf8')]
  expect(fs.statSync(file).mode & 0o077).toBe(0)
  expect(await restart()).toBe(key)
  for (const old of [token, key])
    expect(
      await statusOf(`${ui.url.origin}/api/runs`, { headers: { authorization: `Bearer ${old}` }, agent: false }),
    ).toBe(401)
  expect(await restart({ newToken: true })).not.toBe(key)
  fs.writeFileSync(file, '\n')
  expect(await restart()).toHaveLength(32)
})

test('a bad request is refused with its cause', async () => {
  const w = await dashboardWorld(hang)
  const run = await w.baton.run('Go.', { id: 'r' })
  await run.pause()
  await run.result
  for (const [route, body, status, words] of [
    ['runs/missing', undefined, 404, 'missing'],
    ['tasks/r.9/transcript', undefined, 404, 'r.9'],
    ['runs/r/history?after=soon', undefined, 400, 'after'],
    ['tasks/r/send', '{', 400, 'not JSON'],
    ['tasks/r/send', { text: ' ' }, 400, 'empty'],
    ['tasks/r/approve', {}, 400, 'no open approval'],
    ['runs/r/resume', { budgetTokens: 'plenty' }, 400, '500k'],
    ['runs/r/resume', { sandbox: 'full-access' }, 400, 'sandbox'],
    ['runs/r/pause', undefined, 404, 'GET'],
  ])
    expect(await w.ui.ask(route, body)).toMatchObject({ status, body: { message: expect.stringContaining(words) } })
  expect((await w.baton.summary('r')).status).toBe('paused')
})
