// The same work in each provider's protocol.
import { inTurn } from '../harness/measure.mjs'
import { heading, table, time } from '../harness/report.mjs'
import { stepping } from '../harness/scripts.mjs'
import { fanOut, inWorld } from '../harness/world.mjs'

const MODELS = ['compat/scripted', 'anthropic/claude-sonnet-4-5', 'openai/gpt-5', 'google/gemini-2.5-pro']
const LOADS = {
  'One reply': [() => 'ok', ['run', 'Go.']],
  '200 steps': [stepping(200), ['run', 'Go.']],
  '1,000 agents': [() => 'ok', fanOut(1000)],
}

heading('Protocols')
await inWorld({}, async (w) => {
  const rows = MODELS.map((model) => ({ Model: `\`${model}\`` }))
  for (const [what, [script, args]] of Object.entries(LOADS)) {
    w.model.script = script
    const on = (model) => () => w.cli([...args, '--model', model, '--context-window', '1m', '--budget-usd', 'none'])
    const results = await inTurn(3, Object.fromEntries(MODELS.map((model) => [model, on(model)])))
    for (const [n, { ms, cpu }] of Object.values(results).entries()) rows[n][what] = `${time(ms)} (${time(cpu)} of CPU)`
  }
  table(rows)
})
