// One test's surroundings: a git repository, an empty home, a scripted model, and Baton with a clean environment.
import { execFileSync, spawn } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { onTestFinished, vi } from 'vitest'
import { createBaton } from '../src/index.ts'
import { packageFile } from '../src/kernel/package.ts'
import { startScriptedModel } from '../src/testing/index.ts'

export const BIN = packageFile('dist/baton.cjs')
export const API_KEY = 'key-of-this-test'

/** Waits for a condition, never for a guessed time. */
export const until = (holds, timeout = 30_000) => vi.waitUntil(holds, { timeout, interval: 5 })

export const range = (length, make = (index) => index) => Array.from({ length }, (_, index) => make(index))

export const occurrences = (text, needle) => text.split(needle).length - 1

export function temporaryFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-test-')))
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }))
  return folder
}

/** Everything is removed when the test ends. With `git: false` the workspace is a plain folder. */
export async function world(script = () => 'ok', files = {}, { git = true } = {}) {
  const root = temporaryFolder()
  const repo = path.join(root, 'my répo')
  const home = path.join(root, 'home', 'baton')
  const model = await startScriptedModel(script)
  const env = {
    PATH: `${path.dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`,
    HOME: path.dirname(home),
    LANG: 'C.UTF-8',
    BATON_HOME: home,
    BATON_MODEL: 'compat/scripted',
    BATON_BASE_URL: model.url,
    BATON_API_KEY: API_KEY,
  }
  const cleanUps = [() => model.close()]
  onTestFinished(async () => {
    for (const cleanUp of cleanUps.reverse()) await cleanUp()
  })

  const w = {
    ...{ root, repo, home, env, model },
    read: (name) =>
      fs.existsSync(path.resolve(repo, name)) ? fs.readFileSync(path.resolve(repo, name), 'utf8') : undefined,
    write(name, content) {
      fs.mkdirSync(path.dirname(path.resolve(repo, name)), { recursive: true })
      fs.writeFileSync(path.resolve(repo, name), content)
    },
    config: (config) => w.write(path.join(home, 'config.json'), JSON.stringify(config)),
    git: (...args) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
        cwd: repo,
        env,
        encoding: 'utf8',
      }),

    /** Another instance of the library on the same home. */
    open(options = {}) {
      const baton = createBaton({ env, cwd: repo, ...options })
      cleanUps.push(() => baton.close())
      return baton
    },
    /** Runs one agent through the library, to its end. */
    run: async (prompt, options) => (await w.baton.run(prompt, options)).result,
    resume: async (run, options) => (await w.baton.resume(run, options)).result,
    async events(run, options) {
      const all = []
      for await (const event of w.baton.events(run, options)) all.push(event)
      return all
    },

    /** Starts the built CLI. `done` gives `{ code, out, err, json }`. */
    spawn(args, options = {}) {
      const child = spawn(process.execPath, [BIN, ...args], {
        cwd: options.cwd ?? repo,
        env: { ...env, ...options.env },
      })
      if (options.input !== null) child.stdin.end(options.input)
      const cli = { child, out: '', err: '' }
      child.stdout.setEncoding('utf8').on('data', (text) => (cli.out += text))
      child.stderr.setEncoding('utf8').on('data', (text) => (cli.err += text))
      cli.done = new Promise((resolve) => child.on('close', resolve)).then((code) => ({
        ...{ code, out: cli.out, err: cli.err },
        json: args.includes('--json') && cli.out ? JSON.parse(cli.out.trim().split('\n').at(-1)) : undefined,
      }))
      cli.kill = (signal = 'SIGKILL') => {
        child.kill(signal)
        return cli.done
      }
      cleanUps.push(cli.kill)
      return cli
    },
    cli: (...args) => w.spawn(args).done,
  }
  w.baton = w.open()

  fs.mkdirSync(env.HOME, { recursive: true })
  for (const [name, content] of Object.entries({ 'README.md': '# Sample\n', ...files })) w.write(name, content)
  if (git)
    for (const args of [
      ['init', '-qb', 'main'],
      ['add', '-A'],
      ['commit', '-qm', 'Start'],
    ])
      w.git(...args)
  return w
}
