// Where a measurement is made: a new repository, an empty home and a scripted model that answers at once.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { createBaton } from 'baton-agents'
import { startScriptedModel } from 'baton-agents/testing'
import { range } from './measure.mjs'

export const fileAt = (name) => fileURLToPath(new URL(name, import.meta.url))
export const BIN = fileAt('../../dist/baton.cjs')

/** A script of `args.agents` agents, in phases of a thousand. */
export const FAN_OUT = `for (let from = 0; from < args.agents; from += 1000) {
  phase('From ' + from)
  const length = Math.min(1000, args.agents - from)
  await parallel(Array.from({ length }, (_, n) => () => agent('Mend src/file-' + (from + n) + '.ts')))
}`

export const fanOut = (agents, ...flags) => [
  ...['workflow', 'flow.js', '--args', JSON.stringify({ agents }), '--max-agents', '20000', ...flags],
]

export async function completed(starting) {
  const summary = await (await starting).result
  if (summary.status !== 'completed') throw new Error(`${summary.run} is ${summary.status}: ${summary.reason.message}`)
  return summary
}

/** Lends a world to `use`. It has `files` files of 2 KB, from `src/0/0.txt` on, and `FAN_OUT` as `flow.js`. */
export async function inWorld({ files = 1, env: more }, use) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-bench-')))
  const [cwd, home] = [path.join(root, 'work'), path.join(root, 'home')]
  const model = await startScriptedModel(() => 'ok', { record: false })
  const env = {
    PATH: process.env.PATH,
    HOME: path.join(root, 'user'),
    BATON_HOME: home,
    BATON_MODEL: 'compat/scripted',
    BATON_BASE_URL: model.url,
    BATON_API_KEY: 'none',
    BATON_BENCH_USAGE: path.join(root, 'usage'),
    ...more,
  }
  const baton = createBaton({ cwd, env })
  const closers = [model.close, baton.close]

  function write(name, content) {
    fs.mkdirSync(path.dirname(path.resolve(cwd, name)), { recursive: true })
    fs.writeFileSync(path.resolve(cwd, name), content)
  }

  /** Starts a program, which is ended with the world. */
  function start([program, ...args], options) {
    const child = spawn(program, args, { cwd, stdio: ['ignore', 'pipe', 'pipe'], env: { ...env, ...options?.env } })
    const closed = once(child, 'close')
    closers.push(
      () => closed,
      () => child.kill(),
    )
    return Object.assign(child, { closed })
  }

  /** Runs a program to its end, which must be `ending`: an exit code or a signal. */
  async function exec(command, { ending = 0, ...options } = {}) {
    const child = start(command, options)
    w.kill = () => child.kill('SIGKILL')
    const [out, errors, [code, signal]] = await Promise.all([text(child.stdout), text(child.stderr), child.closed])
    if ((code ?? signal) !== ending) throw new Error(`${command.join(' ')} ended with ${code ?? signal}:\n${errors}`)
    return out
  }

  const settings = ['user.name=B', 'user.email=b@example.com', 'gc.auto=0'].flatMap((each) => ['-c', each])
  const w = {
    root,
    cwd,
    home,
    env,
    model,
    baton,
    write,
    start,
    exec,
    onClose: (close) => closers.push(close),
    git: (...args) => promisify(execFile)('git', [...settings, ...args], { cwd, env }),
    /** Node with these arguments, as a command whose `usage` can be read afterwards. */
    metered: (args) => [process.execPath, '--require', fileAt('usage.cjs'), ...args],
    usage: () => JSON.parse(fs.readFileSync(env.BATON_BENCH_USAGE, 'utf8')),
    node: async (args, options) => ({ out: await exec(w.metered(args), options), figures: w.usage() }),
    cli: (args, options) => w.node([BIN, ...args], options),
    /** Kills the program that `exec` last started. */
    kill: () => {},
  }

  try {
    write('flow.js', FAN_OUT)
    for (const n of range(files)) {
      const file = path.join(cwd, 'src', `${Math.floor(n / 100)}`, `${n}.txt`)
      write(file, `A line of the file with the number ${n}.`.padEnd(49).concat('\n').repeat(40))
      // Git reads a file again while it is as new as the index.
      fs.utimesSync(file, 1e9, 1e9)
    }
    // The threshold sends the files straight into a pack, as a clone has them.
    for (const command of ['init -q', '-c core.bigFileThreshold=1 add -A', 'commit -qm Start'])
      await w.git(...command.split(' '))
    // Users pay once for a new store and for compiling Baton.
    await w.cli(fanOut(1, '--id', 'first'))
    return await use(w)
  } finally {
    for (const close of closers.reverse()) await close()
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 })
  }
}
