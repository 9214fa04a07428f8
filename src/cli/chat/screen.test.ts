import { expect, test } from 'vitest'
import { needsSandbox } from '../../../test/workspace.ts'
import { occurrences, range, until, world } from '../../../test/world.ts'
import { hang, httpError, silentStream, toolCall } from '../../testing/index.ts'
import { CTRL_C, CTRL_D, DISARMED, expectHarmless, gate, HOSTILE, terminal } from '../terminal.cases.ts'

needsSandbox()

const IDLE = /^\/help · /m

async function chat(w, args = ['--id', 'c'], options = {}) {
  const t = terminal(w, ['chat', ...args], options)
  t.enter = (text) => t.type(`${text}\r`)
  t.leave = async () => {
    await t.shows(IDLE)
    t.type(CTRL_D)
    return t.done
  }
  await t.shows(IDLE)
  return t
}

const escalates = toolCall('bash', { command: 'touch ../outside', escalate: 'it is outside' })

test('a chat answers each message, ends on Ctrl-D, and is reopened with its history', async () => {
  const w = await world(({ latest, step }) => `Reply ${step} to **${latest}**`)
  const first = await chat(w)
  first.enter('héllo 日本語')
  await first.shows('● Reply 0 to héllo 日本語')
  expect(await first.leave()).toBe(0)
  expect(first.screen()).toMatch(/✓ c completed.*\nTo reopen it: baton chat c$/)
  expect(first.screen()).not.toContain('────')
  expect(first.screen()).toContain('● Reply 0 to héllo 日本語')

  const second = await chat(w, ['c'])
  await second.shows(/› héllo 日本語\n\n● Reply 0/)
  second.enter('more')
  await second.shows('● Reply 1 to more')
  expect(await second.leave()).toBe(0)
  expect(w.model.requests).toHaveLength(2)
})

test('a reply shows while it is being written, and Ctrl-C interrupts the turn and not the chat', async () => {
  const w = await world(({ latest }) =>
    latest.includes('second') ? 'Fresh start.' : silentStream('Half of a thought'),
  )
  const t = await chat(w)
  t.enter('first')
  await t.shows('● Half of a thought')
  t.type(CTRL_C)
  await t.shows('The turn was interrupted.')
  t.enter('second')
  await t.shows('● Fresh start.')
  expect(await t.leave()).toBe(0)
})

test('a message typed while the agent works joins its next step', async () => {
  const first = gate()
  const w = await world(({ step }) => (step ? 'Done.' : first))
  const t = await chat(w)
  t.enter('read it')
  await until(() => w.model.inFlight)
  t.enter('and be brief')
  await t.shows('› and be brief')
  first.open(toolCall('read', { path: 'README.md' }))
  await t.shows('● Done.')
  expect(w.model.requests.map(({ latest }) => latest.includes('and be brief'))).toEqual([false, true])
})

test('an approval is asked inline, and what was typed before it appeared does not answer it', async () => {
  const first = gate()
  const w = await world(({ step }) => (step ? 'Done.' : first))
  const t = await chat(w)
  t.enter('go')
  t.type('y')
  await t.shows(/^ {2}y$/m)
  first.open(escalates)
  await t.shows('touch ../outside\n\n? Type y or n')
  t.enter('')
  await t.shows('› y')
  expect((await w.baton.summary('c')).questions).toBe(1)
  t.enter('y')
  await t.shows('● Done.')
  expect(w.read('../outside')).toBe('')
})

test('a background task shows while it works, and its result when it arrives', async () => {
  const child = gate()
  const w = await world(({ prompt, step }) => {
    if (prompt.includes('[child]')) return child
    const start = toolCall('subagent', { prompt: '[child]', description: 'count the files', background: true })
    return [start, 'It is under way.', 'Noted.'][step]
  })
  const t = await chat(w)
  t.enter('go')
  await t.shows('● It is under way.')
  await t.shows(/c\.1 count the files .* thinking/)
  child.open('There are 42.')
  await t.shows(/✓ c\.1 count the files completed\n {2}│ There are 42\.\n\n● Noted\./)
  t.enter('/tasks')
  await t.shows(/› \/tasks\n {2}✓ c\.1 count the files/)
  t.enter('/cost')
  await t.shows(/this agent +[\d.k]+ tokens\n {2}1 task /)
  expect(w.model.requests).toHaveLength(4)
})

test('leaving in the middle of a turn pauses it, and reopening carries it on', async () => {
  const w = await world(hang)
  const t = await chat(w)
  t.enter('go')
  await until(() => w.model.inFlight)
  t.type(CTRL_D)
  expect(await t.done).toBe(3)
  w.model.script = () => 'Carried on.'
  await (await chat(w, ['c'])).shows('● Carried on.')
})

test('a failed turn and an unknown command are told, and the chat goes on', async () => {
  const w = await world(() => httpError(400, { message: 'That will not do' }))
  const t = await chat(w)
  t.enter('/nonsense')
  await t.shows('Unknown command "/nonsense". Choose from: /goal')
  t.enter('/etc/hosts is odd')
  await t.shows(/✗ failed\n.*That will not do/s)
  w.model.script = () => 'Better.'
  t.enter('again')
  await t.shows('● Better.')
  expect(w.model.requests[0].prompt).toBe('/etc/hosts is odd')
})

test('several pasted lines are one message', async () => {
  const w = await world()
  const t = await chat(w)
  t.enter('\x1b[200~one\rtwo\x1b[201~')
  await t.shows('● ok')
  expect(w.model.requests.map(({ prompt }) => prompt)).toEqual(['one\ntwo'])
})

test('a long reply cannot act on the terminal, and never makes it draw again what has scrolled away', async () => {
  const text = [...range(60, (n) => `${n + 1}. 行 ${n}`), '', `${HOSTILE} &#27;[2J [link](https://example.com)`].join(
    '\n',
  )
  const w = await world(() => ({ text, chunks: 40 }))
  const t = await chat(w, [], { rows: 16, env: { TERM_PROGRAM: 'iTerm.app' } })
  t.enter('go')
  await t.shows(DISARMED)
  await t.leave()
  expectHarmless(t.raw)
  expect(t.raw).not.toContain('\x1b]8;;http')
  expect(occurrences(t.history(), '行 ')).toBe(60)
})

test('/workflow starts a script under the chat, whose questions are asked one at a time', async () => {
  const w = await world(() => 'Heard.', {
    'my flow.js': "return [args.word, ...await Promise.all([ask('Which colour?'), ask('Which animal?')])].join(' ')",
  })
  const t = await chat(w)
  t.enter('/workflow "my flow.js" {"word":"deep"}')
  expect(await t.shows(/Which colour\?.*Type your answer/s)).not.toContain('Which animal?')
  t.enter('blue')
  await t.shows(/Which animal\?.*Type your answer/s)
  t.enter('whale')
  await t.shows(/│ deep blue whale\n\n● Heard\./)
  expect(await w.baton.list()).toHaveLength(1)
})

test('/goal sets a goal with its checks, shows it, edits, pauses, resumes and clears it', async () => {
  const w = await world(hang)
  const t = await chat(w, ['--id', 'c'], { rows: 50 })
  const goal = async () => (await w.baton.status('c')).tasks[1]
  t.enter(`/goal make the user's file --check "test -f 'my file'" --no-plan --max-rounds 7`)
  await until(() => w.model.inFlight)
  t.enter('/goal show')
  await t.shows(/Goal round 1 of 7, working\n {2}make the user's file\n.*✗ test -f 'my file' \(exit 1\)/s)
  t.enter('/goal edit make two files')
  await until(async () => (await goal()).goal.objective === 'make two files')
  t.enter('/goal pause')
  await until(async () => (await goal()).goal.pause)
  t.enter('/goal resume')
  await until(async () => !(await goal()).goal.pause)
  t.enter('/goal clear')
  await until(async () => (await goal()).status === 'cancelled')
})

test('Tab completes a path, Ctrl-J begins a new line, and Ctrl-C clears a line and then leaves', async () => {
  const w = await world()
  const t = await chat(w)
  t.type('read ./READ\t')
  await t.shows('read ./README.md')
  t.type('\nplease')
  await t.shows(/^ {2}please$/m)
  t.enter('')
  await t.shows(/● ok.*^\/help/ms)
  expect(w.model.requests[0].prompt).toMatch(/^read \.\/README\.md ?\nplease$/)
  t.type('never mind')
  await t.shows('never mind')
  t.type(CTRL_C + CTRL_C)
  expect(await t.shows('Ctrl-C again leaves')).not.toContain('never mind')
  t.type(CTRL_C)
  expect(await t.done).toBe(0)
})

test.each([
  ['nested too deeply', `${'> '.repeat(20_000)}**x**`],
  ['with too many marks', `${'*a '.repeat(7000)}**x**`],
])('a reply %s is shown as it was written, and the chat goes on', async (_, reply) => {
  const w = await world(({ step }) => (step ? 'Still here.' : reply))
  const t = await chat(w)
  t.enter('Go.')
  await t.shows(/\*\*x\*\*.*^\/help · /ms)
  t.enter('More.')
  await t.shows('● Still here.')
})

test('a window that is squeezed to nothing and opened again loses nothing', async () => {
  const t = await chat(await world(() => '日本語'))
  t.enter('Go.')
  await t.shows('● 日本語')
  t.type('中文')
  await t.shows('中文')
  const drawn = t.raw.length
  t.resize(2, 24)
  await until(() => t.raw.includes('\x1b[2J', drawn) || t.ended)
  t.resize(80, 24)
  await t.shows(/● 日本語.*中文.*^\/help · /ms)
})

test('a command whose start scrolls away is followed by its size', async () => {
  const command = `touch ../outside${'\n'.repeat(60)}echo harmless`
  const t = await chat(await world(() => toolCall('bash', { command, escalate: 'it is outside' })))
  t.enter('Go.')
  await t.shows(/echo harmless\n +That is 6\d lines/)
})
