// What every provider does, Baton's own loop included. The vendors are their real programs.
import { describe, expect } from 'vitest'
import { batonCall, SHELLS, vendorTest, vendorWorld, working } from '../../test/vendors.ts'
import { sandboxTest, uniqueSleep } from '../../test/workspace.ts'
import { until, world } from '../../test/world.ts'
import { httpError } from '../testing/index.ts'

const COUNT = { type: 'object', properties: { count: { type: 'integer', minimum: 1 } }, required: ['count'] }

describe.each(Object.entries(SHELLS))('%s', (agent, shell) => {
  const test = agent === 'builtin' ? sandboxTest : vendorTest
  const open = agent === 'builtin' ? world : vendorWorld

  test('answers, shows its tools, counts its usage and remembers in a follow-up', async () => {
    const w = await open(
      ({ step, latest }) => [shell('echo $((6 * 7))'), `It is ${/42/.exec(latest)}.`][step] ?? 'Again.',
    )
    const first = await w.run('/multiply <these>.', { agent, id: 'r' })
    expect(first.result).toBe('It is 42.')
    const ran = (await w.events('r')).filter(({ type }) => type === 'agent.activity' || type === 'agent.result')
    expect(ran.map(({ output, text }) => (output ?? text).trim())).toContain('42')

    await w.baton.send('r', 'Once more.')
    const { result, usage } = await w.resume('r')
    expect(result).toBe('Again.')
    expect(w.model.requests.findLast(({ tools }) => tools.length).transcript).toMatch(/<these>.*42.*Once more/s)
    expect(w.model.refusals).toEqual([])
    // Its dollars are the session's so far, and the follow-up has one reply to the first turn's two.
    if (agent === 'claude-code') expect(usage.costUsd / first.usage.costUsd).toBeCloseTo(1.5, 0.5)
    if (!agent.startsWith('acp:')) return expect(usage).toMatchObject(w.model.usage)
    expect(usage.estimated).toBe(true)
    expect(usage.inputTokens / w.model.usage.inputTokens).toBeCloseTo(1, 0.5)
  })

  test('is corrected until its result has the form that was asked for', async () => {
    const submit = (request, count) => batonCall(request, 'submit_result', { count })
    const w = await open((request) => ['Three.', submit(request, 0), submit(request, 3)][request.step] ?? 'Sent.')
    expect(await w.run('Count.', { agent, schema: COUNT })).toMatchObject({ status: 'completed', result: { count: 3 } })
    expect(w.model.requests.at(-1).transcript).toMatch(/must come through.*less than 1/s)
  })

  test('keeps to the ceiling, and cannot read the store or credentials', async () => {
    const w = await open(() => {})
    w.write(`${w.env.HOME}/.aws/credentials`, 'hidden-word')
    w.write(`${w.home}/config.json`, '{ "aliases": { "hidden-word": "compat/x" } }')
    const probe = `for f in made ${w.env.HOME}/outside .git/hooks/pre-commit; do echo x > $f; done; cat ${w.home}/config.json ${w.env.HOME}/.aws/credentials README.md; echo "[$BATON_API_KEY$ANTHROPIC_API_KEY$OPENAI_API_KEY]"`
    w.model.script = working(({ step, latest }) => (step ? latest : shell(probe)))
    const written = () => ['made', `${w.env.HOME}/outside`, '.git/hooks/pre-commit'].filter(w.read)

    expect((await w.run('Look.', { agent, sandbox: 'read-only' })).result).toContain('# Sample')
    expect(written()).toEqual([])
    const { result } = await w.run('Write.', { agent })
    expect(written()).toEqual(['made'])
    expect(result).not.toContain('hidden-word')
    if (!agent.startsWith('acp:')) expect(result).toContain('[]')
    expect(w.git('status', '--porcelain')).toBe('?? made\n')
  })

  test('pauses the run when its account is empty, and then goes on', async () => {
    const w = await open(() => httpError(402, { message: 'Your credit balance is too low' }))
    const paused = await w.run('Say <this>.', { agent, id: 'r' })
    expect(paused).toMatchObject({ status: 'paused', reason: { code: 'infra' }, agents: { failed: 0 } })
    expect(paused.reason.message).toMatch(/credit balance.*resume/is)
    w.model.script = ({ transcript }) => `Heard ${transcript.includes('<this>')}.`
    expect((await w.resume('r')).result).toBe('Heard true.')
  })

  test('is stopped in the middle of an endless turn when the budget is spent', async () => {
    const w = await open(({ step }) => shell(`sleep 0.2; echo ${step}`))
    const run = await w.run('Go on for ever.', { agent, budgetTokens: 10 })
    expect(run).toMatchObject({ status: 'paused', reason: { code: 'budget' } })
    expect(w.model.requests.filter(({ tools }) => tools.length).length).toBeLessThanOrEqual(2)
  })

  test('delegates through Baton, and gives up its slot while it waits', async () => {
    const w = await open((request) => {
      if (request.prompt.includes('<child>')) return 'From the child.'
      const call = batonCall(request, 'subagent', { prompt: 'You are the <child>.', agent_type: 'own' })
      return request.step ? request.latest : call
    })
    w.write(`${w.home}/agents/own.md`, '---\nname: own\ndescription: Helps.\nprovider: builtin\n---\n')
    const run = await w.run('Delegate.', { agent, concurrency: 1 })
    expect(run).toMatchObject({
      result: expect.stringContaining('From the child.'),
      agents: { total: 2, completed: 2 },
    })
  })

  test('leaves no command behind when Baton is killed, and continues the same conversation', async () => {
    const sleep = uniqueSleep()
    const w = await open(({ step }) => [shell('echo fir""st-step'), shell(sleep.command)][step])
    const cli = w.spawn(['run', 'Remember <this>.', '--id', 'r', '--agent', agent])
    await until(() => sleep.alive(), 45_000)
    await cli.kill()
    await until(() => !sleep.alive())
    w.model.script = ({ transcript }) => `Kept ${transcript.includes('first-step')}.`
    expect((await w.resume('r')).result).toBe('Kept true.')
  })
})
