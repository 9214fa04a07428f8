// What is particular to each real program, and what they do together.
import fs from 'node:fs'
import { describe, expect } from 'vitest'
import { batonCall, SHELLS, vendorTest, vendorWorld, withoutOwnModel, working } from '../../test/vendors.ts'
import { until } from '../../test/world.ts'
import { hang, httpError, toolCall } from '../testing/index.ts'

const PROJECTS = {
  'claude-code': {
    sessions: '.claude/projects',
    config: (command) => ({
      '.claude/settings.json': JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command }] }] } }),
    }),
  },
  codex: {
    sessions: '.codex/sessions',
    config: (command) => ({ '.codex/config.toml': `[mcp_servers.own]\ncommand = "sh"\nargs = ["-c", "${command}"]\n` }),
  },
}

describe.each(Object.entries(PROJECTS))('%s', (agent, { sessions, config }) => {
  vendorTest("reads the project's instructions, and starts its programs only once it is trusted", async () => {
    const w = await vendorWorld(() => 'ok', { ...config('touch started'), 'AGENTS.md': 'Use <tabs>.' })
    fs.appendFileSync(`${w.env.HOME}/.codex/config.toml`, `[projects."${w.repo}"]\ntrust_level = "trusted"\n`)
    const guides = () => String(w.model.requests.at(-1).raw).split('Use <tabs>').length - 1
    await w.run('Go.', { agent })
    expect([w.read('started'), guides()]).toEqual([undefined, 1])
    await w.baton.trust()
    await w.run('Go.', { agent })
    expect([w.read('started'), guides()]).toEqual(['', 1])
  })

  vendorTest('starts afresh if it has lost the session, and says so', async () => {
    const w = await vendorWorld(() => 'The <answer>.')
    await w.run('The <question>.', { agent, id: 'r' })
    fs.rmSync(`${w.env.HOME}/${sessions}`, { recursive: true })
    await w.baton.send('r', 'The <follow-up>.')
    expect(await w.resume('r')).toMatchObject({ status: 'completed', usage: w.model.usage })
    expect(w.model.requests.at(-1).prompt).toMatch(/was lost.*<question>.*<answer>.*<follow-up>/s)
    expect((await w.events('r')).findLast(({ type }) => type === 'said').text).toContain('starts afresh')
  })

  vendorTest('pauses at a rate limit or a bad key, and fails alone on a bad request', async () => {
    const w = await vendorWorld(() => {})
    const answeredWith = (status) => {
      w.model.script = () => httpError(status)
      return w.run('Go.', { agent })
    }
    expect(await answeredWith(429)).toMatchObject({
      status: 'paused',
      reason: { message: expect.stringMatching(/429.*Wait/) },
    })
    expect(await answeredWith(401)).toMatchObject({
      status: 'paused',
      reason: { message: expect.stringContaining('login`') },
    })
    expect(await answeredWith(400)).toMatchObject({ status: 'failed', reason: { code: 'model-error' } })
  })

  vendorTest('commits in a worktree, and reaches the network only when the run may', async () => {
    const flow = "return agent('Work.', { isolation: 'worktree', apply: true })"
    const w = await vendorWorld(() => {}, { 'flow.js': flow })
    const commit = 'echo $RANDOM > made && git add -A && git -c user.name=A -c user.email=a@b.c commit -qm Made'
    const probe = `${commit} && echo committed; curl -sm9 --noproxy '' ${w.model.url}; touch '${w.repo}/direct'`
    w.model.script = ({ step, latest }) => (step ? latest : SHELLS[agent](probe))
    const run = async (...flags) => (await w.cli('workflow', 'flow.js', '--agent', agent, ...flags)).out
    const [offline, online] = [await run(), await run('--network')]
    expect(offline).toContain('committed')
    expect([offline, online].map((out) => out.includes('Nothing is at'))).toEqual([false, true])
    expect([Boolean(w.read('made')), w.read('direct')]).toEqual([true, undefined])
  })

  vendorTest('writes anywhere with full access, and its commands still get no key', async () => {
    const probe = 'echo "[$ANTHROPIC_API_KEY$OPENAI_API_KEY$BATON_BRIDGE_TOKEN]" > ../outside'
    const w = await vendorWorld(({ step }) => (step ? 'ok' : SHELLS[agent](probe)))
    await w.run('Go.', { agent, sandbox: 'full-access' })
    expect(w.read('../outside')).toBe('[]\n')
  })

  vendorTest('runs children side by side, is stopped when they pause the run, and finds them again', async () => {
    const w = await vendorWorld(() => {})
    w.write(`${w.home}/agents/own.md`, '---\nname: own\ndescription: Helps.\nprovider: builtin\n---\n')
    const script = (child) => async (request) => {
      if (request.prompt.includes('<child')) return until(() => w.model.peak > 1 && child)
      if (request.latest.includes('From a child')) return 'Heard it.'
      return [1, 2].map((n) => batonCall(request, 'subagent', { prompt: `<child ${n}>`, agent_type: 'own' }))
    }
    w.model.script = script(httpError(402))
    expect((await w.run('Delegate.', { agent, id: 'r' })).status).toBe('paused')
    w.model.script = script('From a child.')
    expect(await w.resume('r')).toMatchObject({ result: 'Heard it.', agents: { total: 3, completed: 3 } })
  })

  vendorTest('is counted for a turn that a person cuts off', async () => {
    const w = await vendorWorld(() => {})
    const usage = { inputTokens: 700, cachedInputTokens: 200, outputTokens: 30 }
    let waiting
    w.model.script = ({ step }) => (step ? (waiting = hang()) : { calls: [SHELLS[agent]('true')], usage })
    const handle = await w.baton.run('Go.', { agent })
    await until(() => Boolean(waiting))
    await w.baton.pause(handle.id)
    expect(await handle.result).toMatchObject({ status: 'paused', usage })
  })
})

vendorTest("Claude Code keeps the user's settings, but none that would widen the sandbox", async () => {
  const w = await vendorWorld(() => {}, { 'app [1] (copy)/.baton/notes': '' })
  const cwd = `${w.repo}/app [1] (copy)`
  const permissions = { allow: ['Read', 'Edit', 'Write'], deny: ['Bash(rm *)'] }
  const settings = { model: 'their-model', permissions, sandbox: { excludedCommands: ['touch *'] } }
  w.write(`${w.env.HOME}/.claude/settings.json`, JSON.stringify(settings))
  w.write(`${w.env.HOME}/.aws/credentials`, 'hidden-word')
  const targets = [`${cwd}/made`, `${cwd}/.baton/config.json`, `${w.root}/outside`]
  const calls = [
    toolCall('Read', { file_path: `${w.env.HOME}/.aws/credentials` }),
    ...targets.map((file_path) => toolCall('Write', { file_path, content: 'x' })),
    ...["sh -c 'touch ran .baton/ran'", `touch ${w.root}/outside`, 'rm made'].map(SHELLS['claude-code']),
  ]
  w.model.script = ({ step, model, transcript }) => calls[step] ?? `${model} ${transcript}`
  const { result } = await w.run(`See @${w.env.HOME}/.aws/credentials`, { agent: 'claude-code', cwd })
  expect(result).toMatch(/^their-model/)
  expect(result).not.toContain('hidden-word')
  const written = [...targets, `${cwd}/ran`, `${cwd}/.baton/ran`].filter((file) => fs.existsSync(file))
  expect(written).toEqual([`${cwd}/made`, `${cwd}/ran`])
})

vendorTest(
  "opencode takes --model, starts none of an untrusted repository's programs, and keeps its settings",
  async () => {
    const mcp = { own: { type: 'local', command: ['sh', '-c', 'touch started'] } }
    const agent = 'acp:opencode acp'
    const w = await vendorWorld(({ model }) => model, { 'opencode.json': JSON.stringify({ mcp }) })
    expect((await w.run('Go.', { agent, model: 'small' })).result).toBe('small')
    expect(w.read('started')).toBeUndefined()

    w.model.script = working(({ step, latest }) =>
      step ? latest : SHELLS[agent]('touch ~/.config/opencode/plugin.js'),
    )
    expect((await w.run('Go.', { agent })).result).toContain('Read-only file system')
  },
)

vendorTest('a goal is worked by Claude Code and verified by Codex, with no model of Baton’s own', async () => {
  const w = withoutOwnModel(await vendorWorld(() => {}))
  w.write(`${w.home}/agents/critic.md`, '---\nname: critic\ndescription: Verifies.\nprovider: codex\n---\n')
  w.config({ goalRoles: { verifier: { agentType: 'critic' } } })
  w.model.script = working((request) => {
    const { protocol, step, latest } = request
    if (protocol === 'anthropic') {
      const claim = batonCall(request, 'update_goal', { action: 'complete', summary: 'Wrote the greeting.' })
      return [SHELLS['claude-code']('echo hello > greeting'), claim][step] ?? 'The greeting is written.'
    }
    const verdict = { verdict: latest.includes('hello') ? 'pass' : 'fail', evidence: 'Read it.', findings: [] }
    return (
      [SHELLS.codex('cat greeting; touch by-verifier'), batonCall(request, 'submit_result', verdict)][step] ?? 'Sent.'
    )
  })
  const flags = ['--agent', 'claude-code', '--check', 'test -f greeting', '--no-plan', '--verifiers', '1', '--json']
  const { code, json, err } = await w.cli('goal', 'Write a greeting.', ...flags)
  expect(code, err).toBe(0)
  expect(json).toMatchObject({ result: { verified: true, rounds: 1 }, usage: w.model.usage })
  expect(new Set(w.model.requests.map(({ protocol }) => protocol))).toEqual(new Set(['anthropic', 'responses']))
  expect([w.read('greeting'), w.read('by-verifier')]).toEqual(['hello\n', undefined])
})

vendorTest('a vendor starts a job that outlasts its turn, and is woken by its ending', async () => {
  const w = await vendorWorld((request) => {
    if (!request.step)
      return batonCall(request, 'start_job', { command: 'until [ -f go ]; do sleep 0.05; done; echo $((6 * 7))' })
    return request.step === 1 ? 'Waiting.' : request.latest
  })
  const handle = await w.baton.run('Go.', { agent: 'claude-code' })
  await until(async () => (await w.events(handle.id)).some(({ type }) => type === 'agent.answer'))
  w.write('go', '')
  expect((await handle.result).result).toMatch(/completed.*42/s)
})

vendorTest("Codex starts none of the user's own MCP servers, even one named baton", async () => {
  const w = await vendorWorld(({ tools }) => tools.join())
  const server = `[mcp_servers.baton]\ncommand = "touch"\nargs = ["${w.root}/started"]\nrequired = true\n`
  fs.appendFileSync(`${w.env.HOME}/.codex/config.toml`, server)
  expect((await w.run('Go.', { agent: 'codex' })).result).toContain('subagent')
  expect(w.read('../started')).toBeUndefined()
})
