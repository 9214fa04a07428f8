// A workspace by itself, with no run or model around it.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { beforeEach, onTestFinished, test } from 'vitest'
import { LIMITS } from '../src/kernel/limits.ts'
import { createWorkspace, sandboxState } from '../src/workspace/index.ts'
import { textAt } from '../src/workspace/paths.ts'
import { temporaryFolder } from './world.ts'

const PATH = `${path.dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`
const sandbox = sandboxState({ PATH })

const skipWithoutSandbox = ({ skip }) =>
  skip(!sandbox.available && process.env.CI !== 'true', `No sandbox: ${sandbox.summary}`)

/** For a file whose tests run commands under the default settings. Without a sandbox they skip, except in CI. */
export const needsSandbox = () => beforeEach(skipWithoutSandbox)

/** `test` for what needs a working sandbox. Without one it skips and says why, except in CI. */
export const sandboxTest = (name, body, timeout?) =>
  test(name, { timeout }, (context) => {
    skipWithoutSandbox(context)
    return body(context)
  })

/** A repository, a home for the user and one for Baton. `cwd` and `home` are relative to the folder that holds them. */
export function site({ cwd = 'my répo', home = 'user/baton', git = true, files = {}, ...options } = {}) {
  const base = temporaryFolder()
  const at = (...names) => path.resolve(base, ...names)
  const env = { PATH, HOME: at('user'), LANG: 'C.UTF-8', ...options.env }
  const s = {
    ...{ at, env, root: at(cwd), home: at(home) },
    read: (name, encoding = 'utf8') =>
      fs.existsSync(at(cwd, name)) ? fs.readFileSync(at(cwd, name), encoding) : undefined,
    write(name, content = 'x') {
      fs.mkdirSync(path.dirname(at(cwd, name)), { recursive: true })
      fs.writeFileSync(at(cwd, name), content)
    },
    git: (...args) => execFileSync('git', args, { cwd: s.root, env: { PATH, HOME: env.HOME }, encoding: 'utf8' }),
    /** Another run's workspace on the same machine. */
    open({ run = 'run', limits, secrets, cwd = s.root, sandbox = 'workspace-write', network = false } = {}) {
      const settings = { cwd, sandbox, network, limits: { ...LIMITS, ...limits } }
      const workspace = createWorkspace({ settings, home: s.home, run, env, secrets })
      onTestFinished(() => workspace.close())
      return Object.assign(workspace, { settings })
    },
    sh: async (command, scope = {}) => (await s.workspace.at(scope).exec(command)).output,
    /** Calls one of these tools as the agent loop would, and gives its text. */
    tool:
      (tools, name) =>
      async (input, signal = new AbortController().signal) => {
        const context = { place: s.place, signal, services: { settings: s.workspace.settings } }
        const output = await tools.find((tool) => tool.name === name).run(input, context)
        return output.text ?? output
      },
  }
  s.write(at('user/.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n')
  fs.mkdirSync(s.home, { recursive: true })
  fs.mkdirSync(s.root, { recursive: true })
  for (const [name, content] of Object.entries(files)) s.write(name, content)
  if (git) {
    s.git('init', '-qb', 'main')
    s.git('commit', '-qm', 'Start', '--allow-empty')
  }
  s.workspace = s.open(options)
  s.place = s.workspace.at({})
  return s
}

let sleeps = 0

/** A `sleep` of a minute that can be told from every other process. */
export function uniqueSleep() {
  const command = `sleep 60.${process.pid}0${++sleeps}`
  const commandLines = () => {
    if (process.platform !== 'linux') return execFileSync('ps', ['-axo', 'command='], { encoding: 'utf8' }).split('\n')
    return fs.readdirSync('/proc').map((pid) => textAt(`/proc/${pid}/cmdline`)?.replaceAll('\0', ' '))
  }
  return { command, alive: () => commandLines().filter((line) => line?.trim() === command).length }
}
