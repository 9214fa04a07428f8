import { describe, expect, test } from 'vitest'
import { sandboxTest } from '../../test/workspace.ts'
import { range } from '../../test/world.ts'
import { httpError, toolCall } from '../testing/index.ts'
import { stage, submit } from './setup.cases.ts'

describe('ralph', () => {
  const report = (status, more) =>
    submit({ status, summary: 'Worked.', evidence: [], nextSteps: [], blocker: '', ...more })
  const goOn = (step = 'more') => report('continue', { nextSteps: [step] })
  const done = report('complete', { evidence: ['seen'] })
  async function ralph(replies, options, files) {
    const w = await stage(() => replies.shift(), files)
    return { w, run: await (await w.baton.ralph('Fix "it".', { id: 'r', ...options })).result }
  }

  test('each round is fresh, and gets the objective, its number and only the last report', async () => {
    const { w, run } = await ralph([goOn('<one>'), goOn('<two>'), done], { maxRounds: 3 })
    const third = w.asked()[2]
    expect(third).toMatch(/round 3 of at most 3.*"Fix \\"it\\"\.".*workspace is the memory.*<two>/s)
    expect(third).not.toContain('<one>')
    expect(run.result).toEqual({
      summary: expect.stringMatching(/A worker reported.*Worked\./),
      rounds: 3,
      verified: false,
    })
  })

  sandboxTest('a claim counts only if the checks pass, and their output goes to the next round', async () => {
    const replies = [done, toolCall('write', { path: 'made', content: 'x' }), done]
    const { w, run } = await ralph(replies, { checks: ['true', 'cat made'] })
    expect(w.asked()[1]).toMatch(/\$ cat made\nExit code 1\.\n.*No such file/)
    expect(run.result).toEqual({ summary: 'Worked.', rounds: 2, verified: true })
  })

  test('each status needs its own field, and the agent is corrected within its round', async () => {
    const replies = [report('continue'), report('complete', { evidence: [' '] }), report('blocked'), done]
    const { w, run } = await ralph(replies)
    expect(w.model.requests.slice(1).map(({ latest }) => latest)).toEqual(
      ['nextSteps', 'evidence', 'blocker'].map((field) => expect.stringContaining(field)),
    )
    expect(run.result.rounds).toBe(1)
  })

  test.each([
    ['stays invalid', range(4, () => report('continue'))],
    ['has a long field', range(4, () => goOn('x'.repeat(16_385)))],
  ])('a report that %s fails the run, even in the last round', async (_, replies) => {
    const { run } = await ralph(replies, { maxRounds: 1 })
    expect([run.status, run.reason.message]).toEqual(['failed', expect.stringContaining('16384')])
  })

  test('a report that is too long only in all is rewritten, and mending that repeats no round', async () => {
    const replies = range(5, () => report('continue', { nextSteps: range(2, () => 'x'.repeat(9000)) }))
    const { w, run } = await ralph(replies)
    expect([run.status, run.reason.message]).toEqual(['failed', expect.stringContaining('16384')])
    w.asked()
    replies.push(goOn('<short>'), done)
    expect((await w.resume('r', { retryFailed: true })).result.rounds).toBe(2)
    expect(w.asked()).toEqual([expect.stringMatching(/^Shorten/), expect.stringMatching(/round 2 .*<short>/s)])
  })

  test('the round limit and a blocker pause it, and a resume allows more', async () => {
    const { w, run } = await ralph([goOn(), goOn(), report('blocked', { blocker: 'No key.' }), done], {
      maxRounds: '2',
    })
    expect(run.reason.code).toBe('round-limit')
    expect((await w.resume('r')).reason).toMatchObject({ code: 'blocked', message: expect.stringContaining('No key.') })
    expect((await w.resume('r')).result.rounds).toBe(4)
  })

  sandboxTest(
    'the rounds and the checks’ time come from the config, and a change to it holds from the next check on',
    async () => {
      const w = await stage(() => done)
      w.config({ limits: { goalRounds: 1, checkTimeoutMs: 1 } })
      const run = await (await w.baton.ralph('Go.', { id: 'r', checks: ['sleep 0.3'] })).result
      expect(run.reason).toMatchObject({ code: 'round-limit', message: expect.stringContaining('after round 1') })
      w.config({})
      expect((await w.resume('r')).result).toMatchObject({ rounds: 2, verified: true })
      expect(w.asked()[1]).toMatch(/round 2 of at most 2.*Timed out/s)
    },
  )

  sandboxTest('the command runs the built-in script, exits 0, and refuses bad input', async () => {
    const w = await stage(() => done, { '.baton/workflows/ralph.js': "return 'impostor'" })
    expect(await w.cli('ralph', 'Go.', '--check', 'true', '--json')).toMatchObject({
      code: 0,
      json: { result: { verified: true } },
    })
    await expect(w.baton.ralph('Go.', { maxRounds: '0' })).rejects.toThrow(/--max-rounds cannot be/)
    await expect(w.baton.ralph(' ')).rejects.toThrow(/objective is empty/)
  })
})

describe('review', () => {
  const finding = (title) => ({
    file: 'a.js',
    line: 1,
    severity: title === 'real' ? 'high' : 'low',
    title,
    scenario: 's',
  })
  const reviewer = ({ prompt, schema }) => {
    if (schema.properties.findings)
      return prompt.includes('injection')
        ? httpError(400)
        : submit({ findings: ['false', 'real', 'lost'].map(finding) })
    return prompt.includes('"lost"') ? httpError(400) : submit({ stands: prompt.includes('"real"'), reason: 'r' })
  }
  const review = async (w) => (await (await w.baton.workflow('review')).result).result

  test('keeps what survives refutation, and says what was not looked at', async () => {
    const w = await stage(reviewer)
    w.write('a.js', 'the change\n')
    expect(await review(w)).toMatchObject({
      summary: 'Confirmed: 1. Refuted: 1. Could not be checked: 1. Not reviewed for: security.',
      ...{ findings: [finding('real')], refuted: [finding('false')], unchecked: [finding('lost')] },
    })
    for (const { prompt, tools } of w.model.requests)
      expect([prompt.includes('+the change'), tools.includes('write')]).toEqual([true, false])
  })

  test('asks no model about an empty diff, and points to a large one', async () => {
    const w = await stage(reviewer)
    expect([(await review(w)).summary, w.asked()]).toEqual(['Nothing has changed since HEAD.', []])
    w.write('a.js', 'line\n'.repeat(10_000))
    await review(w)
    expect(w.read(/diff is in (.*)/.exec(w.asked()[0])[1])).toContain('+line')
  })
})

describe('deep-research', () => {
  async function research(drafts) {
    const w = await stage(({ prompt, schema }) => {
      if (!schema) return drafts.shift()
      if (schema.properties.questions) return submit({ questions: ['Known?', 'Unknown?'] })
      if (schema.properties.confirmed) return submit({ confirmed: prompt.includes('sound'), evidence: 'e' })
      const claims = prompt.includes('Known?') ? ['sound', 'made up'] : ['made up']
      return submit({ claims: claims.map((claim) => ({ claim, source: `${claim}.md:1` })) })
    })
    const { result } = await (await w.baton.workflow('deep-research', { args: 'Why?' })).result
    return { result, last: w.asked().at(-1) }
  }

  test('reports from confirmed claims only, and rejects a draft that cites any other', async () => {
    const { result, last } = await research(['Because [S1, S2].', 'Because [S1].'])
    expect(result).toBe('Because [S1].\n\n## Not settled\n\n- Unknown?\n\n## Sources\n\n- [S1] sound.md:1')
    expect([last.includes('made up'), last.includes('it cited S2')]).toEqual([false, true])
  })

  test('gives the bare claims if no draft cites soundly', async () => {
    expect((await research(range(3, () => 'Trust me.'))).result).toMatch(
      /^No report with sound citations.*- sound \[S1\]/s,
    )
  })
})
