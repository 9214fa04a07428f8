import { expect, test } from 'vitest'
import { range, until, world } from '../../../test/world.ts'
import { hang, toolCall } from '../../testing/index.ts'
import { gate, HOSTILE, terminal } from '../terminal.cases.ts'

const jsonLines = (text) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

test('ls says when there are no runs, lists them all in a pipe, and the newest in a terminal', async () => {
  const w = await world()
  expect(await w.cli('ls')).toMatchObject({ code: 0, out: '', err: expect.stringContaining('no runs yet') })
  for (const n of range(22)) await w.run(`Task ${n}`, { id: `r${n}` })
  const rows = (await w.cli('ls')).out.trimEnd().split('\n')
  expect(rows).toHaveLength(23)
  expect(rows[1]).toMatch(/^✓ r21 +completed +1\/1 .* Task 21$/)
  const t = terminal(w, ['ls'])
  await t.done
  expect(t.history()).toMatch(/Task 2\n… and 2 older: baton ls --all$/)
})

test('status tells of a run whose process died, and starts nothing', async () => {
  const w = await world(hang)
  const cli = w.spawn(['run', 'Go.', '--id', 'r'])
  await until(() => w.model.inFlight)
  await cli.kill()
  for (const args of [
    ['status', 'r'],
    ['status', 'r', '--watch'],
  ])
    expect(await w.cli(...args)).toMatchObject({
      code: 0,
      out: expect.stringMatching(/r interrupted.*baton resume r\n$/s),
    })
  expect(await w.cli('logs', 'r', '-f')).toMatchObject({ code: 0, err: expect.stringContaining('baton resume r') })
  expect(w.model.requests).toHaveLength(1)
})

test('logs puts each result under its call, and shows all of it only when asked', async () => {
  const calls = [toolCall('read', { path: 'long.txt' }), toolCall('read', { path: 'README.md' })]
  const w = await world(({ step }) => (step ? 'Read.' : { reasoning: 'I wonder.', calls }), {
    'long.txt': range(30, (n) => `line ${n}\n`).join(''),
  })
  await w.run('Go.', { id: 'r' })
  const { out } = await w.cli('logs', 'r')
  expect(out).toMatch(
    /› Go\..*→ read long\.txt.*line 2\n.*24 more lines.*line 29.*→ read README\.md.*Sample.*● Read\..*✓ completed\n$/s,
  )
  expect(out).not.toContain('I wonder.')
  expect((await w.cli('logs', 'r', '--full')).out).toMatch(/I wonder\..*line 15/s)
})

test('logs -f ends when its task does, though the run goes on', async () => {
  const first = gate()
  const w = await world(({ prompt }) => (prompt === 'first' ? first : hang()), {
    'flow.js': "await agent('first'); await agent('second')",
  })
  await w.baton.workflow('flow.js', { id: 'r' })
  await until(() => w.model.inFlight)
  const logs = w.spawn(['logs', 'r.1', '-f'])
  await until(() => logs.out.includes('first'))
  first.open('The first is done.')
  expect(await logs.done).toMatchObject({ code: 0, out: expect.stringMatching(/The first is done\.\n.*completed\n$/) })
  expect((await w.baton.summary('r')).status).toBe('running')
})

test('logs -f ends when its reader has gone', async () => {
  const reply = gate()
  const w = await world(({ step }) => (step ? hang() : reply))
  await w.baton.run('Go.', { id: 'r' })
  const logs = w.spawn(['logs', 'r', '-f'])
  await until(() => logs.out)
  logs.child.stdout.destroy()
  reply.open(toolCall('read', { path: 'README.md' }))
  expect((await logs.done).code).toBe(0)
})

test('logs --json is one event a line, with every text whole and no raw control character', async () => {
  const w = await world(() => HOSTILE)
  await w.run('Go.', { id: 'r' })
  const { out } = await w.cli('logs', 'r', '--json')
  expect(jsonLines(out)).toEqual(await w.events('r', { task: 'r' }))
  expect(out).not.toMatch(/[^\P{Cc}\n]|\u202e/u)
})

test('piped, status --watch tells what happens and then the whole status', async () => {
  const last = gate()
  const w = await world(({ step }) => (step ? last : toolCall('read', { path: 'README.md' })))
  await w.baton.run('Go.', { id: 'r' })
  const [text, json] = [w.spawn(['status', 'r', '--watch']), w.spawn(['status', 'r', '--watch', '--json'])]
  await until(() => text.out.includes('r: → read README.md') && json.out)
  last.open('The answer.')
  expect((await text.done).out).toMatch(/✓ r completed.*The answer\.\n$/s)
  const objects = jsonLines((await json.done).out)
  expect(objects[0].status).toBe('running')
  expect(objects.at(-1)).toMatchObject({ status: 'completed', tasks: [{ id: 'r' }] })
})

test('an unknown run or task is refused with the remedy', async () => {
  const w = await world()
  await w.run('Go.', { id: 'r' })
  for (const [args, remedy] of [
    [['status', 'nope'], '`baton ls` lists'],
    [['status', 'nope', '--watch'], '`baton ls` lists'],
    [['logs', 'r.9', '-f'], 'Choose from: r.'],
    [['logs', 'r.9', '--all'], 'Choose from: r.'],
  ])
    expect(await w.cli(...args)).toMatchObject({ code: 2, out: '', err: expect.stringContaining(remedy) })
})

test('logs shows a job’s output while it runs, each line once and disarmed', async () => {
  const command = String.raw`printf 'fir''st\033[2J\nsec''o'; until [ -e go ]; do sleep 0.05; done; printf 'nd\nla''st'`
  const w = await world(({ step }) => (step ? hang() : toolCall('bash', { command, background: true })))
  await w.baton.run('Go.', { id: 'r', sandbox: 'full-access' })
  await until(() => w.model.requests.length === 2)
  const logs = w.spawn(['logs', 'r.1', '-f'])
  await until(() => logs.out.includes('│ first\n'))
  expect((await w.cli('logs', 'r.1')).out).toMatch(/│ first\n +│ seco\n$/)
  w.write('go', '')
  const { code, out } = await logs.done
  expect([code, out.match(/│.*|✓.*/g)]).toEqual([0, ['│ first', '│ second', '│ last', '✓ completed']])
})
