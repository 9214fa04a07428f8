import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { clusterWorld, senderOf, usePostgres } from '../../test/cluster.ts'
import { sandboxTest } from '../../test/workspace.ts'
import { occurrences, range, until } from '../../test/world.ts'
import { COPY_REMADE, MOVED } from '../agent/prompts.ts'
import { hang, toolCall } from '../testing/index.ts'

const server = usePostgres()
const bash = (command) => toolCall('bash', { command })
const write = (file, content) => toolCall('write', { path: file, content })
const packs = async (w) => (await w.sql('SELECT DISTINCT id FROM baton.packs')).length

/** Plays the steps and ends with the last result. The worker `one` gets no answer at the step `stuckAt`. */
const playing = (steps, stuckAt) => (q) =>
  q.step === stuckAt && senderOf(q) === 'one' ? hang() : (steps[q.step] ?? q.latest)

/** Has `one` work until it is stuck, and then takes its machine away. */
async function loseFirstWorker(w, isStuck) {
  const one = await w.spawnWorker('one')
  await until(() => w.model.requests.some(isStuck))
  await one.kill()
  fs.rmSync(path.join(w.root, 'one'), { recursive: true, maxRetries: 5 })
  await w.lapse()
}

sandboxTest('a takeover has the files, modes, links and commits of the transcript, and a fresh setup', async () => {
  const made =
    "printf '\\0\\1' > é.bin; chmod +x é.bin; ln -s draft link; rm old; git add -A; git commit -qm Mine; echo later > later"
  const seen =
    'od -An -c é.bin; test -x é.bin && cat link later forced.log deps/made; ls old secret.env; git log --format=%s'
  const w = await clusterWorld(server, playing([bash(made), bash(seen)], 1), {
    old: 'old\n',
    '.gitignore': 'deps\n*.log\n',
  })
  w.write('draft', 'uncommitted\n')
  w.write('forced.log', 'tracked\n')
  w.git('add', '-f', 'forced.log')
  w.write('.git/info/exclude', 'secret.env\n')
  w.write('secret.env', 'ignored\n')
  const run = await w.queue('Go.', { setup: 'mkdir deps && echo set up > deps/made' })
  w.write('draft', 'changed since\n')
  await loseFirstWorker(w, ({ step }) => step === 1)
  await w.worker('two')

  expect((await run.result).result).toMatch(
    /\\0 001\nuncommitted\nlater\ntracked\nset up\n.*old.*No such.*\n.*secret.*No such.*\nMine\n/,
  )
  const { worktrees } = await w.baton.diff('r')
  expect(worktrees[0].changes.map((change) => change.path)).toEqual(['later', 'link', 'old', 'é.bin'])
  expect(w.read('later')).toBeUndefined()
  expect((await w.cli('apply', 'r')).code).toBe(0)
  expect(['é.bin', 'link', 'old', 'forced.log'].map(w.read)).toEqual([
    '\0\x01',
    'changed since\n',
    undefined,
    'tracked\n',
  ])
  w.git('fsck', '--strict')
})

sandboxTest('the setup on a new worker runs on the files that the run began with, and undoes no work', async () => {
  const work = 'echo edited > config; rm stamp; echo broken > source; echo mine > deps/extra'
  const w = await clusterWorld(server, playing([bash(work), bash('cat config log source deps/*; ls stamp')], 1), {
    source: 'sound\n',
    '.gitignore': 'deps\n',
  })
  const setup =
    'grep sound source && echo default > config && echo once >> log && touch stamp && mkdir deps && cp source deps'
  const run = await w.queue('Go.', { setup })
  await loseFirstWorker(w, ({ step }) => step === 1)
  await w.worker('two')
  expect((await run.result).result).toMatch(/^edited\nonce\nbroken\nsound\n.*stamp.*No such/)
})

sandboxTest(
  'an agent that has changed something hears once that the run has moved, and one that only read does not',
  async () => {
    const scripts = { writes: bash('touch made'), reads: toolCall('read', { path: 'README.md' }) }
    const w = await clusterWorld(server, (q) => playing([scripts[q.prompt], bash('true')], 1)(q))
    const script = "await parallel(['writes', 'reads'].map((prompt) => () => agent(prompt)))"
    const run = await w.baton.workflow({ script }, { id: 'r', detach: true })
    await loseFirstWorker(w, () => w.model.requests.length === 4)
    await w.worker('two')
    await run.result
    const told = (prompt) => occurrences(w.model.requests.findLast((q) => q.prompt === prompt).transcript, MOVED)
    expect([told('writes'), told('reads')]).toEqual([1, 0])
  },
)

sandboxTest('worktrees travel too: one in the middle of its work, and one that is merged', async () => {
  const script = `
    await agent('merged', { isolation: 'worktree', apply: true })
    return agent('apart', { isolation: 'worktree' })`
  const scripts = {
    merged: playing([write('merged', 'a\n')]),
    apart: playing([write('apart', 'b\n'), bash('cat merged apart')], 1),
  }
  const w = await clusterWorld(server, (q) => scripts[q.prompt](q))
  const run = await w.baton.workflow({ script }, { id: 'r', detach: true })
  await loseFirstWorker(w, ({ prompt, step }) => prompt === 'apart' && step === 1)
  await w.worker('two')
  expect((await run.result).result).toBe('a\nb')
  await w.baton.apply('r')
  expect([w.read('merged'), w.read('apart')]).toEqual(['a\n', undefined])
  await w.baton.apply('r.2')
  expect(w.read('apart')).toBe('b\n')
})

sandboxTest('the setup of a worktree that is made again undoes no work either', async () => {
  const w = await clusterWorld(server, playing([bash('echo edited > config'), bash('cat config log')], 1))
  const script = "return agent('Go.', { isolation: 'worktree' })"
  const setup = 'echo default > config; grep -qs once log || echo once > log'
  const run = await w.baton.workflow({ script }, { id: 'r', detach: true, setup })
  await loseFirstWorker(w, ({ step }) => step === 1)
  await w.worker('two')
  expect((await run.result).result).toBe('edited\nonce')
})

sandboxTest('what is merged from a worktree that has to stay is saved too', async () => {
  const nested =
    'git init -q inner; echo a > inner/file; git -C inner add .; git -C inner -c user.name=a -c user.email=a@b commit -qm a'
  const w = await clusterWorld(server, playing([bash(nested)]))
  await w.worker('one')
  const script = "await agent('Go.', { isolation: 'worktree', apply: true })"
  await (await w.baton.workflow({ script }, { id: 'r', detach: true })).result
  expect((await w.events('r')).map(({ text }) => text).join()).toMatch(/also kept/)
  await w.baton.apply('r')
  expect(w.read('inner/file')).toBe('a\n')
})

sandboxTest(
  'a worktree’s result is not logged without its files, although an earlier try to save them failed unseen',
  async () => {
    const grow = 'head -c 200000 /dev/urandom > $TMPDIR/grown; mv $TMPDIR/grown .; sleep 1'
    const w = await clusterWorld(server, playing([bash(grow)]))
    w.config({ limits: { queuedWorkspaceBytes: 100_000, checkpointMs: 100 } })
    await w.worker('one')
    const script = "await agent('Go.', { isolation: 'worktree' })"
    const { reason } = await (await w.baton.workflow({ script }, { id: 'r', detach: true })).result
    expect(reason?.message).toMatch(/could not be saved/)
    expect((await w.events('r')).map(({ type }) => type)).not.toContain('agent.result')
  },
)

test('cancelling a run whose worker has died keeps the work in its worktrees', async () => {
  const w = await clusterWorld(server, playing([write('apart', 'b\n')], 1))
  const run = await w.baton.workflow(
    { script: "await agent('Go.', { isolation: 'worktree' })" },
    { id: 'r', detach: true },
  )
  await loseFirstWorker(w, ({ step }) => step === 1)
  await run.cancel()
  expect((await run.result).status).toBe('cancelled')
  await w.baton.apply('r.1')
  expect(w.read('apart')).toBe('b\n')
})

sandboxTest(
  'a goal is judged after a takeover against the files that it started with, and not for the new setup’s',
  async () => {
    const verdict = (q) => ({
      verdict: q.prompt.includes('+fixed') && !q.prompt.includes('deps/made') ? 'pass' : 'fail',
      evidence: 'Read the diff.',
      findings: [],
    })
    const worker = playing(
      [write('state', 'fixed\n'), toolCall('update_goal', { action: 'complete', summary: 'Fixed.' })],
      1,
    )
    const w = await clusterWorld(server, (q) => (q.schema ? toolCall('submit_result', verdict(q)) : worker(q)), {
      state: 'broken\n',
      '.gitignore': 'deps\n',
    })
    // The check writes a file, so the goal's first snapshot is no checkpoint by the time that it is needed.
    const checks = ['date +%N > stamp; grep fixed state']
    const setup = 'mkdir deps; touch deps/made'
    const run = await w.baton.goal('Fix it.', { id: 'r', detach: true, setup, checks, plan: false, verifiers: 1 })
    await loseFirstWorker(w, ({ step }) => step === 1)
    await w.worker('two')
    expect((await run.result).result).toMatchObject({ verified: true, rounds: 1 })
  },
)

sandboxTest(
  'a verifier goes on after a takeover in a fresh copy of the claimed files, and repeats only the request in flight',
  async () => {
    const worker = playing([
      write('state', 'fixed\n'),
      toolCall('update_goal', { action: 'complete', summary: 'Fixed.' }),
    ])
    const looks = playing([bash('echo scribbled > state'), bash('cat state')], 1)
    const verifier = (q) =>
      q.step < 2 ? looks(q) : toolCall('submit_result', { verdict: 'pass', evidence: q.latest, findings: [] })
    const w = await clusterWorld(server, (q) => (q.schema ? verifier(q) : worker(q)), { state: 'broken\n' })
    const run = await w.baton.goal('Fix it.', { id: 'r', detach: true, plan: false, verifiers: 1, maxRounds: 1 })
    await loseFirstWorker(w, ({ schema, step }) => schema && step === 1)
    await w.worker('two')
    expect((await run.result).result).toMatchObject({ verified: true, rounds: 1 })
    const asked = w.model.requests.filter(({ schema }) => schema)
    expect(asked.map(({ step }) => step)).toEqual([0, 1, 1, 2])
    expect([asked[2].latest, asked[3].latest]).toEqual([expect.stringContaining(COPY_REMADE), 'fixed'])
  },
)

sandboxTest('a run goes from a machine to a worker and back, with its files and a worktree', async () => {
  const append = (text) => bash(`echo ${text} >> notes`)
  const script =
    "await sh('echo here >> notes'); await agent('Go.', { isolation: 'worktree', apply: true }); return (await sh('cat notes')).stdout"
  const w = await clusterWorld(server, playing([append('first'), append('second'), append('third')]))
  w.model.script = ((play) => (q) => ({
    calls: q.step < 3 ? [play(q)] : [],
    text: 'Done.',
    usage: { inputTokens: 9, outputTokens: 1 },
  }))(w.model.script)
  const budget = (replies) => ({ budgetTokens: replies * 10 })
  expect((await (await w.baton.workflow({ script }, { id: 'r', ...budget(1) })).result).status).toBe('paused')
  await w.worker('one')
  expect((await w.resume('r', { detach: true, ...budget(2) })).reason.code).toBe('budget')
  expect((await w.resume('r', budget(9))).result).toBe('here\nfirst\nsecond\nthird\n')
  expect(w.model.requests.map(senderOf).map((key) => key === 'one')).toEqual([false, true, false, false])
})

sandboxTest(
  'resuming here merges what the workers did, and a conflict changes nothing and leaves the other way open',
  async () => {
    const w = await clusterWorld(server, playing([write('README.md', 'theirs\n'), bash('cat README.md mine')]))
    await w.worker('one')
    for (const id of ['merges', 'conflicts'])
      expect((await (await w.queue('Go.', { id, maxSteps: 1 })).result).status).toBe('paused')
    w.write('README.md', 'ours\n')
    await expect(w.baton.resume('conflicts')).rejects.toThrow(/conflict in README.md.*--detach/s)
    expect((await w.resume('conflicts', { detach: true, maxSteps: 9 })).result).toMatch(/^theirs\n.*No such file/)
    w.git('checkout', '-q', 'README.md')
    w.write('mine', 'mine\n')
    expect((await w.resume('merges', { maxSteps: 9 })).result).toBe('theirs\nmine')
  },
)

test('a long run keeps few packs, runs share their first, and gc removes those of runs that are applied', async () => {
  const w = await clusterWorld(server, playing(range(35, (n) => write(`file${n % 20}`, `${n}`))), {}, { git: false })
  w.write('large', randomBytes(5 * 2 ** 20))
  const run = await w.queue('Go.')
  await w.queue('Go.', { id: 'twin' })
  await w.baton.cancel('twin')
  expect(await packs(w)).toBe(1)
  const one = await w.worker('one')
  await run.result
  await one.stop()
  expect(await packs(w)).toBe(1 + 2 + 3)

  expect((await w.baton.gc()).kept).toMatchObject([{ id: 'r' }])
  await w.baton.apply('r')
  expect(range(20, (n) => w.read(`file${n}`))).toEqual(range(20, (n) => `${n < 15 ? n + 20 : n}`))
  expect([(await w.baton.gc()).kept, await packs(w)]).toEqual([[], 0])
})

test('a finished run says how to take its work, and gc gives that up only when told, on any machine', async () => {
  const w = await clusterWorld(server, (q) => (q.step ? 'Done.' : write('new', q.prompt)), { 'part/file': 'file\n' })
  await w.worker('one')
  await (await w.queue('Here.')).result
  await (await w.queue('Gone.', { id: 'gone', cwd: 'part' })).result
  fs.rmSync(path.join(w.repo, 'part'), { recursive: true })
  expect((await w.cli('status', 'r')).out).toMatch(/baton diff r\n.*baton apply r\n/)
  expect((await w.cli('gc')).out).toContain('To drop them: baton gc r --discard')
  await expect(w.baton.gc({ discard: true })).rejects.toThrow(/Name the run/)
  expect((await w.baton.gc({ run: 'r', discard: true, dryRun: true })).kept).toEqual([])
  expect(await packs(w)).toBe(4)
  for (const id of ['r', 'gone']) expect((await w.cli('gc', id, '--discard')).code).toBe(0)
  expect([await packs(w), w.git('for-each-ref', 'refs/baton'), w.read('new')]).toEqual([0, '', undefined])
  await expect(w.baton.diff('r')).rejects.toThrow(/has removed/)
  expect(w.model.requests[0].system).toMatch(/git ignores/)
})

test('status suggests applying only while there is something to apply', async () => {
  const w = await clusterWorld(server, (q) => (q.step || q.prompt === 'Idle.' ? 'Done.' : write('new', 'new')))
  await w.worker('one')
  await (await w.queue('Go.')).result
  await (await w.queue('Idle.', { id: 'idle' })).result
  const suggests = async (id) => /baton (diff|apply)/.test((await w.cli('status', id)).out)
  expect([await suggests('r'), await suggests('idle')]).toEqual([true, false])
  await w.baton.apply('r')
  expect(await suggests('r')).toBe(false)
  await w.baton.gc()
  expect(await suggests('r')).toBe(false)
})

sandboxTest('a folder inside a repository travels alone, and its changes can be applied to another copy', async () => {
  const w = await clusterWorld(server, playing([write('new', 'new\n'), bash('ls')]), { 'part/file': 'file\n' })
  await w.worker('one')
  expect((await (await w.queue('Go.', { cwd: 'part' })).result).result).toBe('file\nnew')
  const moved = path.join(w.root, 'moved')
  fs.renameSync(w.repo, moved)
  expect((await w.spawn(['apply', 'r'], { cwd: moved }).done).err).toMatch(/not a folder.*-C/)
  expect((await w.spawn(['apply', 'r', '-C', 'part'], { cwd: moved }).done).code).toBe(0)
  expect(w.read(path.join(moved, 'part/new'))).toBe('new\n')
})

sandboxTest(
  'a workspace past the limit is refused unread, and a step past it pauses the run without its result',
  async () => {
    const w = await clusterWorld(server, playing([bash('head -c 200000 /dev/urandom > grown')]), {
      '.gitignore': 'ignored',
    })
    w.config({ limits: { queuedWorkspaceBytes: 100_000 } })
    for (const name of ['large', 'ignored']) w.write(name, randomBytes(200_000))
    const objects = w.git('count-objects')
    await expect(w.queue('Go.')).rejects.toThrow(/larger than.*queuedWorkspaceBytes/)
    expect([await w.baton.list(), await packs(w), w.git('count-objects')]).toEqual([[], 0, objects])

    fs.rmSync(path.join(w.repo, 'large'))
    await w.worker('one')
    expect((await (await w.queue('Go.')).result).reason.message).toMatch(/could not be saved.*larger than/)
    expect((await w.events('r')).map(({ type }) => type)).not.toContain('agent.result')
  },
)

sandboxTest('a setup that fails pauses the run with its output, and a long one can be cancelled', async () => {
  const w = await clusterWorld(server)
  await w.worker('one')
  const { reason } = await (await w.queue('Go.', { setup: 'echo no such package; exit 3' })).result
  expect(reason).toMatchObject({ code: 'infra', message: expect.stringMatching(/exited with 3.*no such package/s) })
  const again = await w.baton.resume('r', { detach: true, setup: 'sleep 600' })
  await until(async () => (await w.events('r')).filter(({ text }) => text?.startsWith('Setting up')).length === 2)
  await again.cancel()
  expect([(await again.result).status, w.model.requests]).toEqual(['cancelled', []])
  await until(() => !w.checkoutsOf('one').length)
})

sandboxTest('work that takes long is saved as it goes, and shows in the diff meanwhile', async () => {
  const w = await clusterWorld(server, playing([bash('echo so far > part; sleep 600')]))
  w.config({ limits: { checkpointMs: 50 } })
  const run = await w.queue('Go.')
  await w.worker('one')
  await until(async () => (await w.baton.diff('r')).patch.includes('+so far'))
  await expect(w.baton.apply('r')).rejects.toThrow(/has not ended/)
  await run.cancel()
})
