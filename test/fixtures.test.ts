// What a release stored opens in every later one. Each fixture is unpacked far from where it was written.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { packageFile } from '../src/kernel/package.ts'
import { transcriptOf } from '../src/library/transcript.ts'
import { KINDS, script } from './fixtures/runs.mjs'
import { needsSandbox } from './workspace.ts'
import { temporaryFolder, world } from './world.ts'

needsSandbox()

const FOLDER = packageFile('test/fixtures')
const fixtures = fs.readdirSync(FOLDER).filter((name) => name.endsWith('.tar.gz'))

const RESULTS = {
  agent: 'I heard #quick# #slow#',
  workflow: ['out\n', '#quick#', '#slow#'],
  goal: { summary: 'It is done.', rounds: 2, verified: true },
  worktree: 'Merged.',
}

async function restore(fixture) {
  const w = await world(script(), {}, { git: false })
  const folder = temporaryFolder()
  execFileSync('tar', ['-xzf', path.join(FOLDER, fixture), '--no-same-owner'], { cwd: folder })
  fs.rmSync(w.repo, { recursive: true })
  fs.renameSync(path.join(folder, 'repo'), w.repo)
  fs.renameSync(path.join(folder, 'home'), w.home)
  return Object.assign(w, { expected: JSON.parse(w.read(path.join(folder, 'expected.json'))) })
}

test('this release has a fixture', () => {
  const { version } = JSON.parse(fs.readFileSync(packageFile('package.json'), 'utf8'))
  expect(fixtures, 'To write it: node scripts/write-fixture.mjs').toContain(`${version}.tar.gz`)
})

describe.each(fixtures)('the store in %s', (fixture) => {
  test('reads as it did for the release that wrote it', async () => {
    const w = await restore(fixture)
    expect((await w.baton.list()).map(({ run }) => run).reverse()).toEqual(w.expected.map(({ run }) => run))
    for (const { events: count, ...run } of w.expected) {
      expect(await w.baton.status(run.run)).toMatchObject(run)
      expect(run.status).toBe(run.run.endsWith('done') ? 'completed' : 'interrupted')
      const events = await w.events(run.run)
      expect(events).toHaveLength(count)
      const shown = new Set(transcriptOf(events).map(({ task }) => task))
      for (const { id, kind } of run.tasks) if (kind === 'agent') expect(shown).toContain(id)
    }
  })

  test('gives the results of its finished runs for nothing', async () => {
    const w = await restore(fixture)
    for (const kind in KINDS) expect((await w.resume(`${kind}-done`)).result).toEqual(RESULTS[kind])
    expect(w.model.requests).toEqual([])
  })

  test.each(Object.keys(KINDS))('resumes its half-finished %s, and repeats nothing', async (kind) => {
    const w = await restore(fixture)
    const id = `${kind}-half`
    const before = w.expected.find(({ run }) => run === id)
    const stored = await w.events(id)
    const { status, result, usage } = await w.resume(id, { cwd: w.repo, baseUrl: w.model.url })

    expect(w.model.refusals).toEqual([])
    expect({ status, result }).toEqual({ status: 'completed', result: RESULTS[kind] })
    expect(usage.outputTokens).toBe(before.usage.outputTokens + w.model.usage.outputTokens)
    const { tasks } = await w.baton.status(id)
    const twin = w.expected.find(({ run }) => run === `${kind}-done`)
    expect(tasks.map((task) => task.kind)).toEqual(twin.tasks.map((task) => task.kind))
    // An agent that had begun goes on from its history.
    const begun = new Set(stored.filter(({ type }) => type === 'agent.reply').map(({ task }) => task))
    const agents = tasks.filter((task) => task.kind === 'agent')
    expect(w.model.requests.filter(({ step }) => step === 0)).toHaveLength(agents.length - begun.size)

    if (kind === 'agent') expect(w.model.requests.at(-1).transcript).toMatch(/It was lost when the run stopped/)
    else if (kind === 'workflow') expect(w.read(`${id}.ran`)).toBe('ran\n')
    else for (const file of [`${id}.txt`, `${id}-2.txt`]) expect(w.read(file)).toBe(`${file}\n`)
  })
})
