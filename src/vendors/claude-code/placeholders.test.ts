import fs from 'node:fs'
import { expect } from 'vitest'
import { SHELLS, vendorTest, vendorWorld, working } from '../../../test/vendors.ts'
import { until } from '../../../test/world.ts'

const agent = 'claude-code'
const bash = SHELLS[agent]

/** A command that goes on until the file `NAME.go` exists. */
const waiting = (name) => bash(`touch ${name}.began; until [ -f ${name}.go ]; do sleep 0.05; done`)

/** Not the test's own signals, nor two empty files of git's that Claude Code always leaves and that change nothing. */
const emptyFiles = (w) =>
  fs
    .readdirSync(w.repo, { recursive: true })
    .filter((name) => !/\.(began|go)$|(config\.worktree|alternates)$/.test(name))
    .filter((name) => fs.lstatSync(`${w.repo}/${name}`, { throwIfNoEntry: false })?.size === 0)
    .sort()

/** A world whose `claude` notes its pid, so that a test can kill the first one that started. */
async function killableWorld(files?) {
  const w = await vendorWorld(() => {}, files)
  const real = `${process.env.BATON_TEST_VENDORS}/bin/claude`
  w.write(`${w.root}/bin/claude`, `#!/bin/sh\necho $$ >> '${w.root}/pids'\nexec '${real}' "$@"\n`)
  fs.chmodSync(`${w.root}/bin/claude`, 0o755)
  w.env.PATH = `${w.root}/bin:${w.env.PATH}`
  const began = (name) =>
    until(() => fs.readdirSync(w.repo, { recursive: true }).some((file) => file.endsWith(`${name}.began`)))
  return Object.assign(w, { began, killFirst: () => process.kill(Number.parseInt(w.read('../pids'), 10), 'SIGKILL') })
}

vendorTest("the placeholders of a Claude Code that was killed are cleared, and no file of the user's", async () => {
  const w = await killableWorld({ 'app/lib/file': 'x', 'app/.profile': '' })
  fs.writeFileSync(`${w.repo}/app/.zshrc`, '', { mode: 0o444 })
  const calls = [bash('cd lib; touch ../.own; chmod 444 ../.own'), waiting('a')]
  w.model.script = working(({ step, latest }) => (latest.includes('cut off') ? 'Done.' : calls[step]))
  const handle = await w.baton.run('Go.', { agent, cwd: `${w.repo}/app` })
  await w.began('a')
  expect(emptyFiles(w)).toEqual(expect.arrayContaining(['.git/config.lock', 'app/.bashrc', 'app/.claude/agents']))
  w.killFirst()
  expect((await handle.result).status).toBe('completed')
  expect(emptyFiles(w)).toEqual(['app/.own', 'app/.profile', 'app/.zshrc'])
})

vendorTest("a placeholder stays for as long as it guards another agent's command", async () => {
  const flow =
    "const a = agent('<a>'); await sh('until [ -f a.began ]; do sleep 0.05; done'); await Promise.all([a, agent('<b>')])"
  const w = await killableWorld({ 'flow.js': flow })
  w.model.script = working(({ step, prompt, latest }) =>
    step || latest.includes('cut off') ? 'Done.' : waiting(prompt.includes('<a>') ? 'a' : 'b'),
  )
  const handle = await w.baton.workflow('flow.js', { agent })
  await w.began('b')
  w.killFirst()
  await until(async () => (await handle.status()).agents.completed === 1)
  expect(emptyFiles(w)).toContain('.mcp.json')
  w.write('b.go', '')
  expect((await handle.result).status).toBe('completed')
  expect(emptyFiles(w)).toEqual([])
})

vendorTest("Claude Code's git adds no placeholder and keeps the user's excludes, in a follow-up too", async () => {
  const w = await vendorWorld(() => 'Ready.')
  w.write(`${w.env.HOME}/.gitconfig`, '[core]\nexcludesFile = ~/excludes\n')
  w.write(`${w.env.HOME}/excludes`, '*.private')
  await w.run('Wait.', { agent, id: 'r' })
  w.model.script = ({ step }) => (step > 1 ? 'Added.' : bash('touch new my.private; git add -A'))
  await w.baton.send('r', 'Go.')
  await w.resume('r')
  expect(w.git('status', '--porcelain', '--ignored')).toBe('A  new\n!! my.private\n')
})
