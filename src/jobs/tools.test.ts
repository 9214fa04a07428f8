import path from 'node:path'
import Database from 'better-sqlite3'
import { describe, expect, test } from 'vitest'
import { background, cast, heardBy, job, requestsOf, resultsOf, subagent, taskOf } from '../../test/cast.ts'
import { needsSandbox } from '../../test/workspace.ts'
import { occurrences, until, world } from '../../test/world.ts'
import { hang, toolCall } from '../testing/index.ts'

needsSandbox()

const output = (ids, options = {}) => toolCall('task_output', { ids, ...options })
const stop = (id, options = {}) => toolCall('task_stop', { id, ...options })
const bodyOf = (result) => /<output>\n(.*)\n<\/output>/s.exec(result)?.[1]
const GATED = 'echo one; until [ -e go ]; do sleep 0.02; done; echo two'

const whenPrinted = (w, id) => until(async () => w.read((await taskOf(w, id))?.outputFile ?? 'nothing'))

describe('task_output', () => {
  test('a wait that times out leaves the job running, and the next read has only what is new', async () => {
    const first = () => whenPrinted(w, 'r.1').then(() => output(['r.1'], { wait: 'all', timeout_ms: 1 }))
    const second = [toolCall('write', { path: 'go', content: '' }), output(['r.1'], { wait: 'all' })]
    const root = [job(GATED), first, second, [output(['r.1']), output(['r.1'], { offset: -4 })], 'done']
    const w = await world(cast({ root }))
    await w.run('root', { id: 'r' })
    const [, running, , ended, again, tail] = resultsOf(w, 'root')
    expect(running).toMatch(/is running\.\n<output>\none\n<\/output>$/)
    expect(ended).toMatch(/completed\.\n<output>\ntwo\n<\/output>$/)
    expect(again).toContain('No new output')
    expect(bodyOf(tail)).toBe('two')
    expect(heardBy(w, 'root')).not.toContain('[Baton]')
  })

  test('each reader has its own offset, which outlives a restart', async () => {
    const child = [job('echo one'), output(['r.2'], { wait: 'all' }), 'ok']
    const w = await world(cast({ root: [subagent('child'), output(['r.2']), 'done', output(['r.2']), 'done'], child }))
    await w.run('root', { id: 'r' })
    await w.baton.send('r', 'Look again.')
    await w.resume('r')
    const results = [resultsOf(w, 'child')[1], ...resultsOf(w, 'root').slice(1)]
    expect(results.map(bodyOf)).toEqual(['one', 'one', undefined])
  })

  test('pages a long answer, and starts anew on the next answer', async () => {
    const answer = 'aé€😀'.repeat(400)
    const next = [toolCall('send_message', { id: 'r.1', message: 'Again.' }), output(['r.1'], { wait: 'all' })]
    const root = ({ step, latest, transcript }) => {
      if (!step) return [background('child'), output(['r.1'], { wait: 'all' })]
      if (latest.includes('Call again')) return output(['r.1'])
      return transcript.includes('Sent to') ? 'done' : next
    }
    const w = await world(cast({ root, child: [answer, 'short'] }))
    w.config({ limits: { resultChars: 1601 } })
    await w.run('root', { id: 'r' })
    const pages = resultsOf(w, 'root').flatMap((result) => bodyOf(result) ?? [])
    expect(pages.length).toBeGreaterThan(3)
    expect(pages.join('')).toBe(`${answer}short`)
  })

  test('waits for any, and the rest still come as notices', async () => {
    const slow = () => until(() => requestsOf(w, 'root').length === 2).then(() => '<slow>')
    const calls = [background('slow'), background('quick'), output(['r.1', 'r.2'], { wait: 'any' })]
    const w = await world(cast({ root: [calls, 'done'], slow, quick: '<quick>' }))
    await w.run('root', { id: 'r' })
    expect(resultsOf(w, 'root')[2]).toMatch(/^Task r.1 \("slow"\) is running.*\n\nTask r.2 \("quick"\) completed/)
    expect(['<slow>', '<quick>'].map((answer) => occurrences(heardBy(w, 'root'), answer))).toEqual([1, 1])
  })
})

describe('task_stop', () => {
  const whenBusy = (w, calls) =>
    until(() => requestsOf(w, 'leaf').length && requestsOf(w, 'middle').length === 2).then(() => calls)
  const queue = toolCall('send_message', { id: 'r.1', message: '<queued>' })
  const middle = ({ step, transcript }) =>
    !step ? background('leaf') : transcript.includes('<queued>') ? 'ok' : hang()

  test('ends the inbox and the descendants too', async () => {
    const w = await world(
      cast({ root: [background('middle'), () => whenBusy(w, [queue, stop('r.1')]), 'done'], middle, leaf: hang }),
    )
    await w.run('root', { id: 'r' })
    expect((await w.baton.status('r')).tasks.map(({ status }) => status)).toEqual([
      'completed',
      'cancelled',
      'cancelled',
    ])
    expect(heardBy(w, 'middle')).not.toContain('<queued>')
    expect(occurrences(heardBy(w, 'root'), 'cancelled')).toBe(1)
  })

  test('with turn_only keeps both', async () => {
    const leaf = () => until(() => heardBy(w, 'middle').includes('<queued>')).then(() => '<leaf>')
    const root = [background('middle'), () => whenBusy(w, [queue, stop('r.1', { turn_only: true })]), 'done']
    const w = await world(cast({ root, middle, leaf }))
    expect((await w.run('root', { id: 'r' })).agents.completed).toBe(3)
    expect(heardBy(w, 'middle')).toContain('<leaf>')
  })

  test('is open to any ancestor, and the task’s own parent is told', async () => {
    const root = [background('middle'), () => whenBusy(w, stop('r.2')), 'done']
    const w = await world(cast({ root, middle: [background('leaf'), 'ok'], leaf: hang }))
    await w.run('root', { id: 'r' })
    expect(heardBy(w, 'middle')).toContain('[Baton] Task r.2 ("leaf") cancelled: It was stopped by a task above it.')
  })

  test('leaves a task that has ended as it is', async () => {
    const w = await world(cast({ root: [subagent('child'), stop('r.1'), 'done'] }))
    expect((await w.run('root', { id: 'r' })).agents.completed).toBe(2)
    expect(resultsOf(w, 'root')[1]).toBe('Task r.1 had already ended: completed.')
  })
})

describe('task_list', () => {
  const list = (scope) => toolCall('task_list', { scope })
  const parts = { middle: [subagent('leaf'), 'ok'] }

  test('shows children or all descendants, and wakes none', async () => {
    const w = await world(cast({ root: [list(), subagent('middle'), [list(), list('descendants')], 'done'], ...parts }))
    await w.run('root', { id: 'r' })
    expect(resultsOf(w, 'root').toSpliced(1, 1)).toEqual([
      'You have started no tasks.',
      'r.1 agent "middle": completed',
      'r.1 agent "middle": completed\nr.2 agent "leaf" under r.1: completed',
    ])
    expect([requestsOf(w, 'middle').length, requestsOf(w, 'leaf').length]).toEqual([2, 1])
  })

  test('shows a damaged task as damaged, beside the others', async () => {
    const w = await world(cast({ root: [subagent('middle'), 'done', list('descendants'), 'listed'], ...parts }))
    await w.run('root', { id: 'r' })
    new Database(path.join(w.home, 'baton.db'))
      .exec("DELETE FROM events WHERE task = 'r.2' AND data LIKE '%\"message\"%'")
      .close()
    await w.baton.send('r', 'List them.')
    expect((await w.resume('r')).result).toBe('listed')
    expect(resultsOf(w, 'root')[1]).toMatch(/^r.1 .*: completed\nr.2 .*: damaged \(.*event 1 is missing/)
  })
})

test('a task cannot read, list or stop its sibling or its parent', async () => {
  const busy = () => until(() => requestsOf(w, 'other').length === 2).then(() => '<private>')
  const tries = [
    output(['r.1']),
    stop('r.1'),
    output(['r']),
    stop('r'),
    toolCall('task_list', { scope: 'descendants' }),
  ]
  const w = await world(cast({ root: [[subagent('busy'), subagent('other')], 'done'], busy, other: [tries, 'ok'] }))
  expect((await w.run('root', { id: 'r' })).agents.completed).toBe(3)
  expect(resultsOf(w, 'other')).toEqual([
    ...['r.1', 'r.1', 'r', 'r'].map((id) => `"${id}" is not a descendant of yours. You have none.`),
    'You have started no tasks.',
  ])
})
