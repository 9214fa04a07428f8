// What Baton adds to a vendor's own time for one reply.
import path from 'node:path'
import { pointVendorsAt } from '../../test/vendor-setup.mjs'
import { inTurn } from '../harness/measure.mjs'
import { beside, heading, skip, table } from '../harness/report.mjs'
import { BIN, fanOut, inWorld } from '../harness/world.mjs'

// Each vendor by itself, in its own sandbox, as a script would start it.
const ALONE = {
  'claude-code': [
    ...['claude', '-p', '--output-format=stream-json', '--verbose', '--permission-mode=acceptEdits'],
    ...['--settings={"sandbox":{"enabled":true}}', 'Go.'],
  ],
  codex: ['codex', 'exec', '--json', '--sandbox=workspace-write', 'Go.'],
}

// Once any path is hidden from it, Codex starts a sandbox for its own look at the repository, whoever runs it. It looks
// at less of an untrusted one, as Baton's is here.
const codexFenced = ({ cwd, home }) => [
  ...['codex', 'exec', '--json', '-c', 'default_permissions="fenced"'],
  ...['-c', `permissions.fenced.filesystem={":root"="read","${cwd}"="write","${home}"="none"}`],
  ...['-c', `projects={"${cwd}"={trust_level="untrusted"}}`, 'Go.'],
]

heading("Other vendors' agents")
if (!process.env.BATON_TEST_VENDORS) skip('set BATON_TEST_VENDORS to a folder that .ci/install-vendors filled.')

await inWorld({ env: { PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin` } }, async (w) => {
  pointVendorsAt(w.model.url, w.env)
  const reply = (command) => async () => {
    const { served } = w.model
    await w.exec(command)
    if (w.model.served === served) throw new Error(`${command.join(' ')} gave no reply.`)
  }

  const rows = []
  for (const [agent, command] of Object.entries(ALONE)) {
    const under = (args) => reply([process.execPath, BIN, ...args, '--agent', agent])
    // Now and then Claude Code is about 80 ms quicker, which would sway the median of a few rounds.
    const { alone, fenced, ...ours } = await inTurn(41, {
      alone: reply(command),
      ...(agent === 'codex' && { fenced: reply(codexFenced(w)) }),
      run: under(['run', 'Go.']),
      workflow: under(fanOut(1)),
    })
    for (const [how, { ms }] of Object.entries(ours))
      rows.push(beside(`\`baton ${how} --agent ${agent}\`, one reply`, ms, 'Alone', alone.ms, { added: 100 }))
    if (fenced)
      rows.push(
        beside('`baton run --agent codex`, one reply', ours.run.ms, "Alone, with Baton's home hidden", fenced.ms, {
          added: 100,
        }),
      )
  }
  table(rows)
})
