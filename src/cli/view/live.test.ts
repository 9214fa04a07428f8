import { expect, test } from 'vitest'
import { needsSandbox } from '../../../test/workspace.ts'
import { occurrences, range, until, world } from '../../../test/world.ts'
import { hang, httpError, toolCall } from '../../testing/index.ts'
import { CTRL_C, DISARMED, expectHarmless, gate, HOSTILE, terminal } from '../terminal.cases.ts'

needsSandbox()

const fanOut = (count) => `
phase('Survey')
await agent('survey')
log('Surveyed.')
phase('Mend')
await parallel(Array.from({ length: ${count} }, (_, n) => () => agent('file ' + n, { label: 'src/部品/' + n + '.ts' })))
return 'mended'`

const escalates = (command) => toolCall('bash', { command, escalate: 'it is outside' })
const COLOUR = new RegExp(`${'\x1b'}\\[[\\d;]*m`)

test('the tree of 1,000 agents fits 80 columns, and leaves only its failures and its summary behind', async () => {
  const rest = gate()
  const script = ({ prompt }) => {
    const n = Number(prompt.split(' ')[1] ?? 0)
    return n === 7 ? httpError(400, { message: 'No good' }) : n < 40 ? 'ok' : rest
  }
  const w = await world(script, { 'flow.js': fanOut(999) })
  const t = terminal(w, ['workflow', 'flow.js', '--id', 'big'])
  const screen = await t.shows(/Mend .* 39\/999 · 1 failed\n.*… \d+ running, 943 queued/s)
  expect(screen).toMatch(/big running.*\n {2}40 of 1000 agents done · 1 failed · [\d.k]+ tokens/)
  expect(screen).toMatch(/✓ Survey .* 1\/1/)
  expect(screen).toMatch(/big\.42 +src\/部品\/40\.ts .* thinking/)
  rest.open('ok')
  expect(await t.done).toBe(4)
  expect(t.history()).not.toMatch(/thinking|running/)
  expect(occurrences(t.history(), 'Surveyed.')).toBe(1)
  expect(t.history()).toMatch(/\nmended\n\n. big completed · 999 of 1000 agents done · 1 failed/)
  expect(t.history()).toContain('baton resume big --retry-failed')
})

test('the tree follows the window when it is resized, and Ctrl-C pauses the run', async () => {
  const w = await world(({ prompt }) => (prompt === 'survey' ? 'ok' : hang()), { 'flow.js': fanOut(5) })
  const t = terminal(w, ['workflow', 'flow.js', '--id', 'r'], { columns: 120, rows: 40 })
  await t.shows(/─{24} 0\/5/)
  t.resize(60, 40)
  await t.shows(/ ─{8} 0\/5/)
  t.type(CTRL_C)
  expect(await t.done).toBe(130)
  expect(t.history()).toMatch(/r paused \(user\).*baton resume r$/s)
  expect(t.history()).not.toContain('thinking')
})

test('colour is used unless NO_COLOR is set, and a dumb terminal gets plain lines', async () => {
  const w = await world()
  const rawWith = async (env) => {
    const t = terminal(w, ['run', 'Go.'], { env })
    await t.done
    return t.raw
  }
  const [usual, none, dumb] = await Promise.all([{}, { NO_COLOR: '1' }, { TERM: 'dumb' }].map(rawWith))
  expect(usual).toMatch(COLOUR)
  expect(none).not.toMatch(COLOUR)
  expect(dumb).not.toContain('\x1b')
  expect(dumb).toContain('completed')
})

test('no text from a model, a script or a command acts on the terminal', async () => {
  const last = gate()
  const flow = `phase(args); log(args); return agent('go', { label: args })`
  const w = await world(({ step }) => (step ? last : toolCall('bash', { command: `cat evil # ${HOSTILE}` })), {
    'flow.js': flow,
    evil: HOSTILE,
  })
  const run = terminal(w, ['workflow', 'flow.js', '--id', 'r', '--args', HOSTILE])
  await run.shows(new RegExp(`${DISARMED}.*0/1\n.*r\\.1 .*thinking`))
  last.open(HOSTILE)
  await run.done
  const views = [
    ['status', 'r'],
    ['logs', 'r', '--all', '--full'],
    ['logs', 'r.1'],
  ].map((args) => terminal(w, args))
  for (const t of [run, ...views]) {
    await t.done
    expect(t.history()).toContain(DISARMED)
    expectHarmless(t.raw)
  }
})

test('an approval is asked in full, and keys typed before it appeared do not answer it', async () => {
  const first = gate()
  const w = await world(({ step, latest }) => (step ? latest : first))
  const t = terminal(w, ['run', 'Go.'])
  await t.shows('thinking')
  t.type('y\r')
  await until(() => t.raw.includes('y\r\n'))
  first.open(escalates('echo \x1b]0; ; touch ../outside \x07'))
  expect(await t.shows('Allow it? [y/n]')).toContain('echo \\u001b]0; ; touch ../outside \\u0007')
  t.type('perhaps\r')
  await t.shows(/Type y or n\..*›$/s)
  t.type('n\r')
  expect(await t.done).toBe(0)
  expect(t.history()).toContain('The person did not allow this command')
  expect(w.read('../outside')).toBeUndefined()
})

test('a command too long to share the screen is shown whole before it is allowed', async () => {
  const lines = range(40, (n) => `echo line-${n} >> ../outside`)
  const w = await world(({ step }) => (step ? 'Done.' : escalates(lines.join('\n'))))
  const t = terminal(w, ['run', 'Go.'])
  await t.shows('Allow it? [y/n]')
  expect(t.history()).toContain(lines.map((line) => `  ${line}\n`).join(''))
  t.type('y\r')
  expect(await t.done).toBe(0)
  expect(occurrences(w.read('../outside'), '\n')).toBe(40)
})

test('a question that is answered from another process is withdrawn', async () => {
  const last = gate()
  const w = await world(({ step }) => (step ? last : escalates('true')))
  const t = terminal(w, ['run', 'Go.', '--id', 'r'])
  await t.shows('Allow it?')
  await w.baton.approve('r')
  await until(() => !t.screen().includes('Allow it?'))
  last.open('Done.')
  expect(await t.done).toBe(0)
  expect(t.history()).not.toContain('needs you ')
})

test('a script’s question is asked until the answer fits, and Ctrl-C at the prompt keeps it for later', async () => {
  const w = await world(undefined, { 'flow.js': "return 2 * await ask('How many?', { schema: { type: 'integer' } })" })
  const first = terminal(w, ['workflow', 'flow.js', '--id', 'r'])
  await first.shows(/How many\?.*›$/s)
  first.type(CTRL_C)
  expect(await first.done).toBe(130)
  expect(first.screen()).toContain('baton answer r VALUE')

  const second = terminal(w, ['resume', 'r'])
  await second.shows(/How many\?.*›$/s)
  second.type('lots\r')
  await second.shows(/does not fit.*›$/s)
  second.type('21\r')
  expect(await second.done).toBe(0)
  expect(second.history()).toMatch(/^42$/m)
})

test('status --watch redraws another process’s run until it ends', async () => {
  const reply = gate()
  const w = await world(() => reply)
  await w.baton.run('Go.', { id: 'r' })
  const t = terminal(w, ['status', 'r', '--watch'])
  await t.shows('thinking')
  reply.open('The answer.')
  expect(await t.done).toBe(0)
  expect(t.history()).toMatch(/^\s*✓ r completed.*Result\n {2}The answer\.$/s)
})

test.each([['run', 'Go.'], ['chat']])(
  'closing the window during `baton %s` pauses the run, and keeps its question',
  async (...args) => {
    const w = await world(() => escalates('true'))
    const t = terminal(w, [...args, '--id', 'r'])
    if (args[0] === 'chat') await t.shows('/help').then(() => t.type('Go.\r'))
    await t.shows(/\[y\/n\]|y or n/)
    t.hangUp()
    expect(await t.done).toBe(129)
    expect(await w.baton.summary('r')).toMatchObject({ status: 'paused', questions: 1 })
  },
)
