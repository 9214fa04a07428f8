// What holds the real programs to a run's permissions, beyond the contract that every provider passes.
import fs from 'node:fs'
import { describe, expect } from 'vitest'
import { SHELLS, vendorTest, vendorWorld, working } from '../../test/vendors.ts'
import { toolCall } from '../testing/index.ts'

/** Has the agent run a command, and gives its output. In a script it meets the sandbox, and no rule about its words. */
async function outputOf(w, agent, command, options?) {
  w.write(`${options?.cwd ?? w.repo}/probe`, command)
  w.model.script = working(({ step, latest }) => (step ? latest : SHELLS[agent]('sh probe')))
  const run = await w.run('Go.', { agent, ...options })
  expect(run.reason).toBeNull()
  return run.result
}

describe.each(['claude-code', 'codex'])('%s', (agent) => {
  vendorTest("reads its own run's output in Baton's home, and not the store", async () => {
    const w = await vendorWorld(() => {})
    w.write(`${w.home}/output/r/log`, 'Its own.')
    const output = await outputOf(w, agent, `cat ${w.home}/output/r/log; head -c 6 ${w.home}/baton.db`, { id: 'r' })
    expect(output).toContain('Its own.')
    expect(output).not.toContain('SQLite')
  })

  vendorTest("is offered Baton's way to delegate, and not its own", async () => {
    const w = await vendorWorld(() => 'Done.')
    await w.run('Go.', { agent })
    const request = String(w.model.requests.at(-1).raw)
    expect(request).toMatch(/"name":"\w*subagent"/)
    expect(request.match(/"name":"(Agent|Task|spawn_agent)"/)).toBeNull()
  })

  vendorTest("cannot read a vendor's login that a variable has moved", async () => {
    const w = await vendorWorld(() => {})
    fs.renameSync(`${w.env.HOME}/.codex`, `${w.root}/codex`)
    Object.assign(w.env, { CODEX_HOME: `${w.root}/codex`, CLAUDE_CONFIG_DIR: `${w.root}/claude` })
    const logins = [`${w.root}/codex/auth.json`, `${w.root}/claude/.credentials.json`]
    for (const file of logins) w.write(file, '{ "OPENAI_API_KEY": "hidden-word" }')
    const output = await outputOf(w, agent, `cat README.md ${logins.join(' ')}`)
    expect(output).toContain('# Sample')
    expect(output).not.toContain('hidden-word')
  })

  vendorTest("gives its commands none of the user's tokens where there is no network", async () => {
    const w = await vendorWorld(() => {})
    Object.assign(w.env, { GH_TOKEN: 'hidden-word', AWS_SECRET_ACCESS_KEY: 'hidden-word', PLAIN: 'plain' })
    expect(await outputOf(w, agent, 'echo "[$GH_TOKEN$AWS_SECRET_ACCESS_KEY$PLAIN]"')).toContain('[plain]')
  })

  vendorTest("commits for a user who signs commits, and keeps git's settings from the environment", async () => {
    const w = await vendorWorld(() => {})
    w.write(`${w.env.HOME}/.gitconfig`, '[user]\nemail = a@b.c\n[commit]\ngpgSign = true\n')
    Object.assign(w.env, { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'user.name', GIT_CONFIG_VALUE_0: "Pat O'Neil" })
    await outputOf(w, agent, 'git commit --allow-empty -m Made')
    expect(w.git('log', '-1', '--format=%an: %s')).toBe("Pat O'Neil: Made\n")
  })

  vendorTest('is held in a folder whose name looks like a pattern', async () => {
    const w = await vendorWorld(() => {}, { 'app [1]/.baton/notes': '' })
    w.env.GNUPGHOME = `${w.root}/keys [1]`
    w.write(`${w.env.GNUPGHOME}/key`, 'hidden-word')
    const probe = `touch made .baton/made; cat '${w.env.GNUPGHOME}/key'`
    expect(await outputOf(w, agent, probe, { cwd: `${w.repo}/app [1]` })).not.toContain('hidden-word')
    expect([w.read('app [1]/made'), w.read('app [1]/.baton/made')]).toEqual(['', undefined])
  })
})

vendorTest('Claude Code cannot take a command out of its sandbox', async () => {
  const call = toolCall('Bash', { command: 'touch made ../outside', dangerouslyDisableSandbox: true })
  const w = await vendorWorld(({ step }) => (step ? 'Done.' : call))
  await w.run('Go.', { agent: 'claude-code' })
  expect([w.read('made'), w.read('../outside')]).toEqual(['', undefined])
})

vendorTest("Codex keeps in its sandbox a command that the user's rules allow", async () => {
  const w = await vendorWorld(({ step }) => (step ? 'Done.' : SHELLS.codex('touch made ../outside')))
  w.write(`${w.env.HOME}/.codex/rules/default.rules`, 'prefix_rule(pattern=["touch"], decision="allow")\n')
  await w.run('Go.', { agent: 'codex' })
  expect([w.read('made'), w.read('../outside')]).toEqual(['', undefined])
})

vendorTest('Claude Code reads nothing of other runs, nor a config that appears while it works', async () => {
  const w = await vendorWorld(() => {})
  const files = ['output/other/log', 'trees/other/a/file', 'config.json'].map((file) => `${w.home}/${file}`)
  const calls = [
    SHELLS['claude-code'](`for f in README.md ${files.join(' ')}; do cat $f; done`),
    ...files.map((file_path) => toolCall('Read', { file_path })),
  ]
  w.model.script = working(({ step, transcript }) => {
    for (const file of files) w.write(file, '{ "aliases": { "hidden-word": "compat/x" } }')
    return calls[step] ?? transcript
  })
  const { result } = await w.run('Go.', { agent: 'claude-code' })
  expect(result).toContain('# Sample')
  expect(result).not.toContain('hidden-word')
})

vendorTest("Claude Code writes no memory, which the user's later sessions would obey", async () => {
  const w = await vendorWorld(() => {})
  const folders = [`projects/${w.repo.replace(/\W/g, '-')}/memory`, 'agent-memory/any']
  const files = folders.map((folder) => `${w.env.HOME}/.claude/${folder}/MEMORY.md`)
  const calls = [...files, `${w.repo}/made`].map((file_path) => toolCall('Write', { file_path, content: 'x' }))
  w.model.script = working(({ step }) => calls[step] ?? 'Done.')
  await w.run('Go.', { agent: 'claude-code' })
  expect([...files, 'made'].filter(w.read)).toEqual(['made'])
})

vendorTest("opencode cannot change the settings or the packages that the user's own opencode loads", async () => {
  const w = await vendorWorld(() => {})
  const files = ['.config/opencode/plugin.js', '.cache/opencode/package.js'].map((file) => `${w.env.HOME}/${file}`)
  await outputOf(w, 'acp:opencode acp', `for f in made ${files.join(' ')}; do echo x > $f; done`)
  expect([...files, 'made'].filter(w.read)).toEqual(['made'])
})
