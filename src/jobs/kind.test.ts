import { expect, test } from 'vitest'
import { cast, heardBy, job, requestsOf, resultsOf, sleeper, subagent, taskOf } from '../../test/cast.ts'
import { crashSweep } from '../../test/crash.ts'
import { needsSandbox } from '../../test/workspace.ts'
import { occurrences, range, until, world } from '../../test/world.ts'
import { toolCall } from '../testing/index.ts'

needsSandbox()

/** Whether a job has printed this. */
const printed = async (w, id, text) => {
  const file = (await taskOf(w, id).catch(() => undefined))?.outputFile
  return file && w.read(file)?.includes(text)
}

test('a headless run waits for its jobs, and each ending is a notice with the output', async () => {
  const jobs = [job('echo built $((40 + 2))'), job('echo broken >&2; exit 3')]
  const w = await world(cast({ root: [jobs, 'done'] }))
  expect((await w.run('root', { id: 'r' })).status).toBe('completed')
  expect(heardBy(w, 'root')).toMatch(/\[Baton\] Task r.1 \(.*\) completed.\n<output>\nbuilt 42\n<\/output>/)
  expect(heardBy(w, 'root')).toMatch(/\[Baton\] Task r.2 \(.*\) failed: It exited with code 3.\n<output>\nbroken\n/)
})

test('a job has its owner’s folder and restrictions', async () => {
  const root = [subagent('child', { agent_type: 'explore', cwd: 'lib' }), 'done']
  const w = await world(cast({ root, child: [job('cat a; echo x > b'), 'ok'] }), { 'lib/a': '<in lib>' })
  await w.run('root')
  expect(heardBy(w, 'child')).toContain('<in lib>')
  expect(w.git('status', '--porcelain')).toBe('')
})

test('output on disk is capped, and keeps its start and its end', async () => {
  const w = await world(cast({ root: [job('echo first; seq 200000; echo last'), 'done'] }))
  w.config({ limits: { commandOutputBytes: 100_000 } })
  await w.run('root', { id: 'r' })
  const kept = w.read((await taskOf(w, 'r.1')).outputFile)
  expect(Buffer.byteLength(kept)).toBeLessThanOrEqual(100_000)
  expect(kept).toMatch(/^first\n.*\nlast\n$/s)
})

test('a service is not waited for, and is stopped when its owner finishes', async () => {
  const server = sleeper()
  const child = [job(server.command, { service: true }), () => until(server.alive).then(() => 'ok')]
  const w = await world(cast({ root: [subagent('child'), () => `${server.alive()} left`], child }))
  expect((await w.run('root')).result).toBe('0 left')
  expect(requestsOf(w, 'child')).toHaveLength(2)
})

test('an owner has at most ten live jobs, and stopping one makes room', async () => {
  const service = job(sleeper().command, { service: true })
  const root = [range(11, () => service), [toolCall('task_stop', { id: 'r.1' }), service], 'done']
  const w = await world(cast({ root }))
  await w.run('root', { id: 'r' })
  const results = resultsOf(w, 'root')
  expect(results[10]).toMatch(/^You have 10 jobs running, which is the limit: r.1, .*r.10\. .*task_stop/)
  expect(results[12]).toBe('Started task r.11.')
})

test('a job is stopping until its processes are gone, and keeps what it had printed', async () => {
  const stubborn = sleeper()
  const command = `trap '' TERM; echo so $((1 + 1)) far; ${stubborn.command}`
  const stop = () => until(stubborn.alive).then(() => toolCall('task_stop', { id: 'r.1' }))
  const w = await world(cast({ root: [job(command), stop, () => `${stubborn.alive()} left`] }))
  w.config({ limits: { stopGraceMs: 200 } })
  expect((await w.run('root', { id: 'r', sandbox: 'full-access' })).result).toBe('0 left')
  expect(resultsOf(w, 'root')[1]).toMatch(/cancelled: .*\n<output>\nso 2 far\n<\/output>$/)
  expect(occurrences(heardBy(w, 'root'), 'so 2 far')).toBe(1)
})

test.each(['SIGKILL', 'SIGINT'])('after %s the owner learns that its job was lost, with its output', async (signal) => {
  const work = sleeper()
  const w = await world(cast({ root: [job(`echo x >> runs; echo step $((1 + 1)); ${work.command}`), 'done'] }))
  const cli = w.spawn(['run', 'root', '--id', 'r'])
  await until(() => printed(w, 'r.1', 'step 2'))
  await cli.kill(signal)
  await until(() => !work.alive())
  expect((await w.resume('r')).status).toBe('completed')
  expect(heardBy(w, 'root')).toMatch(/failed: It was lost .*\n<output>\nstep 2\n/)
  expect([w.read('runs'), (await taskOf(w, 'r.1')).reason.code]).toEqual(['x\n', 'lost'])
})

test('after a crash at any commit a job has run at most once, and its owner has heard how it ended', async () => {
  const root = ({ latest, transcript }) =>
    latest === 'root' || latest.includes('cut off')
      ? job('echo x >> runs')
      : `${occurrences(transcript, '[Baton] Task')} heard`
  const ways = new Set()
  const { result } = await crashSweep({
    script: cast({ root }),
    start: (baton, options) => baton.run('root', options),
    async observe(w) {
      const { status, reason } = await taskOf(w, 'sweep.1')
      ways.add(reason?.code ?? status)
      expect(status === 'completed' ? ['x\n'] : ['x\n', undefined]).toContain(w.read('runs'))
    },
    same: (all) => ({ ...all, children: all.children.map((line) => line.replace(': failed', ': completed')) }),
  })
  expect([result, [...ways]]).toEqual(['1 heard', ['completed', 'lost']])
})
