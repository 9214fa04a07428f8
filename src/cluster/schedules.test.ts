import { expect, test } from 'vitest'
import { clusterWorld, usePostgres } from '../../test/cluster.ts'
import { sandboxTest } from '../../test/workspace.ts'
import { until } from '../../test/world.ts'

const server = usePostgres()

sandboxTest(
  'a schedule starts runs on the files that it was added with, and skips while the last one goes on',
  async () => {
    let answer
    const answered = new Promise((resolve) => (answer = resolve))
    const files = { 'flow.js': "await agent('Go.'); return args + (await sh('cat note')).stdout", note: 'then' }
    const w = await clusterWorld(server, () => answered, files)
    await w.baton.addSchedule('often', { workflow: 'flow.js', args: 'NUL \0 ' }, { cron: '* * * * * *' })
    w.write('note', 'now')
    const lines = []
    await Promise.all(['one', 'two'].map((name) => w.worker(name, { log: (line) => lines.push(line) })))
    await until(() => lines.filter((line) => line.startsWith('Skipped often')).length >= 2)
    const [first, ...others] = await w.baton.list()
    expect([others, (await w.baton.schedules())[0].lastRun]).toEqual([[], first.run])

    answer('ok')
    expect((await w.baton.wait(first.run)).result).toBe('NUL \0 then')
    await until(async () => (await w.baton.list()).length > 1)
    await w.baton.removeSchedule('often')
    expect((await w.baton.wait((await w.baton.list())[0].run)).status).toBe('completed')
  },
)

test('schedules are added, replaced, listed and removed, and leave no files behind', async () => {
  const w = await clusterWorld(server)
  const add = (...flags) =>
    w.cli('schedule', 'add', 'nightly', '--cron', '0 2 * * *', '--timezone', 'Asia/Tokyo', ...flags)
  expect((await add('--prompt', 'Go.')).out).toMatch(
    /nightly +0 2 \* \* \* +\d{4}-\d\d-\d\d 02:00:00 Asia\/Tokyo +agent: Go\./,
  )
  w.write('more', 'more')
  expect((await add('--goal', 'Fix it.', '--check', 'true', '--budget-tokens', '1m')).code).toBe(0)
  const { json } = await w.cli('schedule', 'list', '--json')
  expect(json).toMatchObject([{ name: 'nightly', kind: 'goal', label: 'Fix it.', lastRun: null }])
  expect([new Date(json[0].nextAt).getUTCHours(), await w.sql('SELECT FROM baton.packs')]).toEqual([17, [{}]])
  expect(await add('--prompt', 'Go.', '--check', 'true')).toMatchObject({
    code: 2,
    err: expect.stringMatching(/go with --goal/),
  })
  expect((await w.cli('schedule', 'remove', 'nightly')).code).toBe(0)
  expect([await w.baton.schedules(), await w.sql('SELECT FROM baton.packs')]).toEqual([[], []])
})

test('a schedule that could not run is refused when it is added', async () => {
  const w = await clusterWorld(server)
  const add = (work, options, name = 'nightly') => w.baton.addSchedule(name, work, { cron: '0 2 * * *', ...options })
  for (const cron of ['', '0 2', '61 * * * *'])
    await expect(add({ prompt: 'Go.' }, { cron })).rejects.toThrow(/Cannot keep the schedule/)
  await expect(add({ prompt: 'Go.' }, { timezone: 'Nowhere' })).rejects.toThrow(/Nowhere/)
  await expect(add({ prompt: 'Go.' }, {}, 'a b')).rejects.toThrow(/cannot be named/)
  await expect(add({ workflow: { script: 'return (' } })).rejects.toMatchObject({ name: 'BatonError' })
  await expect(w.baton.removeSchedule('nightly')).rejects.toMatchObject({ code: 'not-found' })
  expect(await w.sql('SELECT FROM baton.packs')).toEqual([])
})
