// node examples/library.mjs FILE...
//
// Summarises files side by side from a program. The model comes from the environment, as it does for the CLI.
import { createBaton } from 'baton-agents'

const script = `
  const summaries = await pipeline(args, (file) =>
    agent('Say in one sentence what ' + file + ' is for.', { label: file, readOnly: true }))
  return args.map((file, index) => ({ file, summary: summaries[index] }))
`

const baton = createBaton()
try {
  const run = await baton.workflow({ script }, { args: process.argv.slice(2), budgetTokens: '500k' })
  for await (const event of run.events())
    if (event.type === 'ended') console.error(`${event.task} ${event.outcome.status}`)

  const { status, reason, result } = await run.result
  if (status !== 'completed') throw new Error(reason.message)
  for (const { file, summary } of result) console.log(`${file}: ${summary ?? 'failed'}`)
} finally {
  await baton.close()
}
