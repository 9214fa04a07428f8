// What Baton's use of git costs, beside git's own commands on the same repository.
import fs from 'node:fs'
import { build } from 'rolldown'
import { inTurn, timed } from '../harness/measure.mjs'
import { beside, count, heading, table, time } from '../harness/report.mjs'
import { fileAt, inWorld } from '../harness/world.mjs'

const PARTS = [
  'kernel/limits',
  'workspace/index',
  'workspace/git/index',
  'workspace/git/worktree',
  'workspace/git/apply',
]

/** These parts are not in the package's API, so they are bundled from the source. */
async function open({ root, cwd, home, env, write }) {
  const input = `${root}/parts.js`
  write(input, PARTS.map((part) => `export * from ${JSON.stringify(fileAt(`../../src/${part}.ts`))}`).join('\n'))
  fs.symlinkSync(fileAt('../../node_modules'), `${root}/node_modules`)
  const output = { file: `${root}/parts.mjs`, codeSplitting: false }
  await build({ input, platform: 'node', external: ['@vscode/ripgrep', 'better-sqlite3'], output })
  const parts = await import(output.file)
  const options = { settings: { cwd, sandbox: 'workspace-write', limits: parts.LIMITS }, home, run: 'bench', env }
  const git = await parts.openGit({ ...options, workspace: parts.createWorkspace(options) })
  return { parts, git, edit: () => write('src/0/0.txt', `${performance.now()}`) }
}

const snapshots = (files, most) =>
  inWorld({ files }, async (w) => {
    const { git, edit } = await open(w)
    const what = `Snapshot of ${count(files)} files`
    const rows = [{ Measure: `${what}, the first`, Baton: time((await timed(() => git.snapshot())).ms) }]
    for (const [changed, before] of [['none'], ['one', edit]]) {
      const contestants = { ours: () => git.snapshot(), bare: () => w.git('status', '--porcelain') }
      const { ours, bare } = await inTurn(11, contestants, { before })
      rows.push(beside(`${what}, ${changed} changed`, ours.ms, '`git status`', bare.ms, { most }))
    }
    return rows
  })

const worktrees = (files) =>
  inWorld({ files }, async (w) => {
    const { parts, git, edit } = await open(w)
    const bases = []
    async function make(round) {
      bases[round] = await parts.startingPoint(git)
      await parts.addWorktree(git, `tree-${round}`, bases[round])
    }
    const add = (round) => w.git('worktree', 'add', '-q', '--detach', `../bare-${round}`)
    const { ours, bare } = await inTurn(5, { ours: make, bare: add }, { before: edit })

    w.write(`${git.shadow.workspace.treePath('tree-0')}/new.txt`, 'new\n')
    const delivery = { task: 'bench', key: 'bench', from: bases[0] }
    const saving = await timed(async () => {
      delivery.to = await parts.commitWorktree(git, 'tree-0', bases[0], 'Work')
      await parts.removeWorktree(git, 'tree-0')
    })
    const removing = await timed(() => w.git('worktree', 'remove', '../bare-0'))
    return [
      beside(`Worktree of ${count(files)} files, from a dirty tree`, ours.ms, '`git worktree add`', bare.ms, {
        most: 1.5,
      }),
      beside('Saving and removing it', saving.ms, '`git worktree remove`', removing.ms),
      { Measure: 'Applying it', Baton: time((await timed(() => parts.applyDelivery(git, delivery))).ms) },
    ]
  })

heading('Snapshots and worktrees')
table([...(await snapshots(50)), ...(await snapshots(50_000, 2)), ...(await worktrees(10_000))])
