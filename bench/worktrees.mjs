// What Baton's use of git costs, beside git's own commands on the same repository: node bench/worktrees.mjs
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { build } from 'esbuild'

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-bench-')))
const env = { PATH: process.env.PATH, HOME: root }
const baton = await internals()

/** These parts are not in the package's API, so they are bundled from the source. */
async function internals() {
  const top = fileURLToPath(new URL('..', import.meta.url))
  const parts = [
    'kernel/limits',
    'workspace/index',
    ...['index', 'worktree', 'apply'].map((name) => `workspace/git/${name}`),
  ]
  const contents = parts.map((part) => `export * from './src/${part}.ts'`).join('\n')
  const outfile = path.join(root, 'internals.mjs')
  fs.symlinkSync(path.join(top, 'node_modules'), path.join(root, 'node_modules'))
  await build({
    stdin: { contents, resolveDir: top },
    outfile,
    bundle: true,
    format: 'esm',
    packages: 'external',
    platform: 'node',
  })
  return import(outfile)
}

async function repository(files) {
  const cwd = path.join(root, `files-${files}`)
  for (let n = 0; n < files; n++) {
    const file = path.join(cwd, `folder-${Math.floor(n / 50)}`, `file-${n}.txt`)
    fs.mkdirSync(path.dirname(file), { recursive: true })
    fs.writeFileSync(file, `line of file ${n}\n`.repeat(40))
    // Git reads a file again while it is as new as the index.
    fs.utimesSync(file, 1e9, 1e9)
  }
  const identity = ['-c', 'user.name=B', '-c', 'user.email=b@example.com', '-c', 'gc.auto=0']
  const run = (...args) => promisify(execFile)('git', [...identity, ...args], { cwd, env })
  for (const command of ['init -q', 'add -A', 'commit -qm Start', 'gc -q']) await run(...command.split(' '))
  const settings = { cwd, sandbox: 'workspace-write', limits: baton.LIMITS }
  const options = { settings, home: path.join(root, 'home'), run: 'bench', env }
  const git = await baton.openGit({ ...options, workspace: baton.createWorkspace(options) })
  return { run, git, edit: (text) => fs.writeFileSync(path.join(cwd, 'folder-0', 'file-0.txt'), `${text}`) }
}

async function timed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

const median = (times) => times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)]
const ms = (time) => `${time.toFixed(1).padStart(8)} ms`
const show = (what, time, more = '') => console.log(`${what.padEnd(46)}${ms(time)}${more}`)

/** The two take turns, so that both meet the same load. */
async function compare(what, rounds, ours, baseline, theirs, before = () => {}) {
  const [mine, others] = [[], []]
  for (let round = 0; round < rounds; round++) {
    await before(round)
    for (const [times, work] of [
      [mine, ours],
      [others, theirs],
    ][round % 2 ? 'toReversed' : 'slice']())
      times.push(await timed(() => work(round)))
  }
  const [a, b] = [median(mine), median(others)]
  show(what, a, `${ms(b)}  ${baseline.padEnd(18)}${(a / b).toFixed(2)}x`)
}

async function snapshots(files) {
  const { run, git, edit } = await repository(files)
  const status = () => run('status', '--porcelain')
  show(`${files} files: first snapshot ever`, await timed(() => git.snapshot()))
  await compare(`${files} files: snapshot, nothing changed`, 15, () => git.snapshot(), 'git status', status)
  await compare(`${files} files: snapshot, one file changed`, 15, () => git.snapshot(), 'git status', status, edit)
}

async function worktrees(files) {
  const { run, git, edit } = await repository(files)
  const bases = []
  const make = async (round) => {
    bases[round] = await baton.startingPoint(git)
    await baton.addWorktree(git, `wt-${round}`, bases[round])
  }
  const bare = (round) => run('worktree', 'add', '-q', '--detach', path.join(root, `bare-${round}`))
  await compare(`${files} files: worktree from a dirty tree`, 7, make, 'git worktree add', bare, edit)

  fs.writeFileSync(path.join(git.store.workspace.treePath('wt-0'), 'new.txt'), 'new\n')
  const delivery = { task: 'bench', key: 'bench', from: bases[0] }
  const save = async () => {
    delivery.to = await baton.commitWorktree(git, 'wt-0', bases[0], 'Work')
    await baton.removeWorktree(git, 'wt-0')
  }
  const remove = () => run('worktree', 'remove', path.join(root, 'bare-0'))
  await compare(`${files} files: save and remove it`, 1, save, 'git worktree remove', remove)
  show(`${files} files: apply it`, await timed(() => baton.applyDelivery(git, delivery)))
}

try {
  await snapshots(50)
  await snapshots(50_000)
  await worktrees(10_000)
} finally {
  fs.rmSync(root, { recursive: true, force: true })
}
