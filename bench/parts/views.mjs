// Starting, reading runs from a terminal, and watching one.
import pty from '@lydell/node-pty'
import { inTurn, range } from '../harness/measure.mjs'
import { beside, heading, table } from '../harness/report.mjs'
import { BIN, completed, fanOut, inWorld } from '../harness/world.mjs'

function inTerminal({ cwd, env, metered }, args) {
  const [node, ...rest] = metered([BIN, ...args])
  const terminal = pty.spawn(node, rest, { cwd, env, cols: 120, rows: 40, name: 'xterm-256color' })
  return new Promise((resolve, reject) =>
    terminal.onExit(({ exitCode }) => (exitCode ? reject(new Error(`It exited with ${exitCode}.`)) : resolve())),
  )
}

heading('Start-up and the terminal')
await inWorld({}, async (w) => {
  /** Each command has its arguments, and perhaps a target. */
  async function againstNode(commands) {
    const contestants = Object.entries(commands).map(([what, [args]]) => [what, () => w.cli(args.split(' '))])
    const { bare, ...ours } = await inTurn(11, { bare: () => w.node(['-e', '0']), ...Object.fromEntries(contestants) })
    return Object.entries(ours).map(([what, { ms }]) =>
      beside(what, ms, '`node -e 0`', bare.ms, { most: commands[what][1] }),
    )
  }

  const small = await againstNode({ '`status`, 2 tasks': ['status first', 3], '`run`, one reply': ['run Go.'] })
  await w.cli(fanOut(10_000, '--id', 'large'))
  for (const n of range(1000 - (await w.baton.list()).length)) await completed(w.baton.run(`Task ${n}`))
  const large = await againstNode({
    '`status`, 10,000 tasks': ['status large', 3],
    '`status --json`, 10,000 tasks': ['status large --json'],
    '`ls`, 1,000 runs': ['ls', 3],
    '`ls --json`, 1,000 runs': ['ls --json'],
  })
  const { plain, live } = await inTurn(5, { plain: () => w.cli(fanOut(1000)), live: () => inTerminal(w, fanOut(1000)) })
  table([...small, ...large, beside('1,000 agents with the live tree', live.ms, 'Piped', plain.ms, { most: 1.1 })])
})
