// What a goal costs Baton itself: a round in a small repository, and a fingerprint of a large one.
// Run `npm run build` first. The model is scripted and answers at once.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { createBaton } from '../dist/index.js'
import { startScriptedModel, toolCall } from '../dist/testing.js'

const ROUNDS = 50
const RUNS = 5
const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-bench-')))
const model = await startScriptedModel(() => 'ok', { record: false })
const env = {
  PATH: process.env.PATH,
  HOME: root,
  BATON_HOME: path.join(root, 'home'),
  BATON_MODEL: 'compat/scripted',
  BATON_BASE_URL: model.url,
  BATON_API_KEY: 'none',
}
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]
const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=b', '-c', 'user.email=b@example.com', ...args], { cwd, env })

function repository(files) {
  const folder = path.join(root, `repo-${files}`)
  for (let index = 0; index < files; index++) {
    const inner = path.join(folder, `folder-${Math.floor(index / 100)}`)
    if (index % 100 === 0) fs.mkdirSync(inner, { recursive: true })
    fs.writeFileSync(path.join(inner, `${index}.txt`), `File ${index}\n`)
  }
  git(folder, 'init', '-q')
  git(folder, 'add', '-A')
  git(folder, '-c', 'gc.auto=0', 'commit', '-qm', 'Start')
  return folder
}

/** Runs a goal to its round limit, and gives its changes of state. With `edits`, a file changes in each round. */
async function rounds(cwd, { reply, edits, ...options }) {
  model.script = () => {
    if (edits) fs.writeFileSync(path.join(cwd, 'folder-0', '0.txt'), `${performance.now()}\n`)
    return reply
  }
  const baton = createBaton({ env, cwd })
  const goal = await baton.goal('Never done.', { plan: false, maxRounds: ROUNDS, ...options })
  const { reason } = await goal.result
  if (reason?.code !== 'round-limit') throw new Error(`The goal stopped early: ${reason?.message}`)
  const states = []
  for await (const event of goal.events()) if (event.type === 'goal.state') states.push(event)
  await baton.close()
  return states
}

async function perRound(cwd, options) {
  const states = await rounds(cwd, options)
  return (states.at(-1).at - states.find(({ cause }) => cause === 'round').at) / ROUNDS
}

/** The baseline: the same model requests and commands, as the steps of a plain agent. */
async function perStep(cwd, call) {
  let left = ROUNDS
  model.script = () => (left-- > 0 ? call : 'Done.')
  const baton = createBaton({ env, cwd })
  const run = await baton.run('Go.')
  await run.result
  const replies = []
  for await (const { type, at } of run.events()) if (type === 'agent.reply') replies.push(at)
  await baton.close()
  return (replies.at(-1) - replies[0]) / ROUNDS
}

function timed(work) {
  const began = performance.now()
  work()
  return performance.now() - began
}

const line = (what, ms, more = '') =>
  console.log(`${what.padEnd(38)}${ms.toFixed(1).padStart(7)} ms  ${more}`.trimEnd())

try {
  const limits = { goalIdleRounds: 1000, goalBlockedRounds: 1000 }
  fs.mkdirSync(env.BATON_HOME)
  fs.writeFileSync(path.join(env.BATON_HOME, 'config.json'), JSON.stringify({ limits }))
  // After a reported blocker Baton takes one fingerprint and runs nothing else.
  const blocked = toolCall('update_goal', { action: 'blocked', summary: 'Waiting.' })

  const small = repository(100)
  console.log(
    `A round, over ${ROUNDS} rounds in 100 files, with its model request (target: under 10 ms of Baton's own)`,
  )
  const cases = [
    ['no check', { reply: blocked }, toolCall('read', { path: 'folder-0/1.txt' })],
    ['the check `false`', { reply: 'Not yet.', checks: ['false'] }, toolCall('bash', { command: 'false' })],
  ]
  for (const edits of [false, true])
    for (const [name, options, call] of cases) {
      // Turn about, so that other load on the machine falls on both.
      const pairs = []
      for (let run = 0; run < RUNS; run++)
        pairs.push([await perRound(small, { ...options, edits }), await perStep(small, call)])
      const [round, step] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])))
      const more = `${(round - step).toFixed(1)} ms more than a plain agent's step (${step.toFixed(1)} ms)`
      line(`  ${edits ? 'a file' : 'nothing'} changed, ${name}`, round, more)
    }

  const large = repository(50_000)
  console.log('A fingerprint of 50,000 files (target: at most 2x git status)')
  for (const edits of [false, true]) {
    const states = await rounds(large, { reply: blocked, edits, maxRounds: 15 })
    const ours = median(
      states.flatMap(({ cause, at }, index) => (cause === 'inspected' ? at - states[index - 1].at : [])),
    )
    const status = median(Array.from({ length: 15 }, () => timed(() => git(large, 'status', '--porcelain'))))
    line(
      `  ${edits ? 'a file' : 'nothing'} changed`,
      ours,
      `${(ours / status).toFixed(2)}x git status (${status.toFixed(1)} ms)`,
    )
  }
} finally {
  await model.close()
  fs.rmSync(root, { recursive: true, force: true })
}
