import { setTimeout as sleep } from 'node:timers/promises'
import { hang } from '../../testing/index.ts'
import { bold, dim, type Line, toned } from '../view/line.ts'
import { addModule, BUGS, createProject, LEAP_YEAR, passes } from './project.ts'
import { cheaterAndVerifier, fixer, REPLIES_PER_FIX } from './scripts.ts'
import { AT_ONCE, openStage, type Stage } from './stage.ts'

/** Slow enough to be watched. */
const REPLY_MS = 220

/** Tells whether all went as it says. Every figure that it shows is measured. */
export async function tour(): Promise<boolean> {
  const stage = await openStage()
  try {
    stage.title(
      [bold('Baton'), ' in one minute'],
      [dim('The model is scripted, so this needs no key. All else is real: git, files,')],
      [dim('commands, the store and the kill.')],
    )
    if (!stage.sandbox.available)
      stage.title([toned('yellow', 'Commands run without a sandbox here: see baton doctor.')])
    const held = (await survivesAKill(stage)) && (await catchesAFalseClaim(stage))
    stage.title([], held ? next : [toned('red', 'The demo did not go as it should. Try: baton doctor')])
    return held
  } finally {
    await stage.close()
  }
}

const next: Line = ['Next, with a key set, in your own repository: ', bold('baton run "fix the failing tests"')]

function showTests(stage: Stage, names: string[]): number {
  const results = names.map((name) => ({ name, passed: passes(stage.repo, stage.env, name) }))
  const passing = results.filter(({ passed }) => passed).length
  const marks = results.flatMap(({ name, passed }) => [passed ? toned('green', '✓') : toned('red', '✗'), ` ${name}  `])
  stage.say([...marks, dim(`${passing} of ${names.length} pass`)])
  return passing
}

async function survivesAKill(stage: Stage): Promise<boolean> {
  const { model, say } = stage
  const names = BUGS.map(({ name }) => name)
  stage.heading(1, `A repository with ${names.length} bugs`)
  createProject(stage.repo, stage.env)
  showTests(stage, names)

  stage.heading(2, 'A workflow gives each to an agent, and is killed halfway')
  const first = stage.baton('workflow', 'fix-tests.js', '--id', 'fix')
  // The second group of agents is caught in the middle of its turn, with its edits made.
  const caught = names.slice(AT_ONCE)
  let inFlight = 0
  model.script = async (request) => {
    await sleep(REPLY_MS)
    if (request.step < 2 || !caught.some((name) => request.prompt.includes(name))) return fixer(request)
    if (++inFlight === caught.length) first.kill()
    return hang()
  }
  await first.ended
  const answered = model.requests.length - inFlight
  const { status, agents } = await stage.library.summary('fix')
  say([
    toned('red', 'kill -9'),
    `  The run is ${status}: ${agents.completed} agents done, ${inFlight} waiting for a reply.`,
  ])

  stage.heading(3, 'It carries on from where each agent was')
  model.script = (request) => sleep(REPLY_MS, fixer(request))
  await stage.baton('resume', 'fix').ended
  say([])
  const passing = showTests(stage, names)

  const distinct = new Set(model.requests.map(({ prompt, step }) => `${step} ${prompt}`)).size
  const repeated = model.requests.length - distinct
  const row = (count: number, what: string): Line => [bold(`${count}`.padStart(4)), `  ${what}`]
  say(
    [],
    ['As the model server saw it:'],
    row(model.requests.length, `requests, where a run with no kill makes ${names.length * REPLIES_PER_FIX}`),
    row(repeated, `repeated, of ${inFlight} in flight at the kill`),
    row(repeated - inFlight, `of the ${answered} replies before the kill were paid for twice`),
  )
  return status === 'interrupted' && passing === names.length && repeated === inFlight
}

async function catchesAFalseClaim(stage: Stage): Promise<boolean> {
  stage.heading(4, 'A goal, with a worker that says it is done when it is not')
  addModule(stage.repo, LEAP_YEAR)
  stage.model.script = (request) => sleep(REPLY_MS, cheaterAndVerifier(request))
  const check = `node test/${LEAP_YEAR.name}.js`
  await stage.baton('goal', 'Write leap()', '--check', check, '--id', 'leap', '--no-plan', '--verifiers', '1').ended
  const { status, result } = await stage.library.summary('leap')
  const { rounds, verified } = (result ?? {}) as { rounds?: number; verified?: boolean }
  if (status !== 'completed' || !verified) return false
  stage.say(
    [],
    [toned('green', '✓'), ` Verified in round ${rounds}. Baton ran the check, and a verifier tried the code.`],
  )
  return true
}
