// Before the first round: what the workspace was, and what will count as done.
import type { Services } from '../agent/services.ts'
import { approveChecks, briefly, runChecks } from './checks.ts'
import type { CheckResult } from './facts.ts'
import { filesOf } from './files.ts'
import { plan, plannerPrompt } from './prompts/planner.ts'
import { hashProtected, keepOriginals } from './protect.ts'
import { record } from './record.ts'
import { consult, dismissHelpers } from './roles.ts'
import { workerOf } from './rounds.ts'
import type { GoalTask } from './spec.ts'
import type { Goal } from './state.ts'

const NOT_FOUND = 127

export async function start(task: GoalTask, services: Services): Promise<void> {
  const { spec } = task
  const place = services.workspace.at(task.scope)
  const files = await filesOf(task, services)
  const unconfined = await approveChecks(task, place)
  await task.shield(async () => {
    const untouched = { tree: await files.snapshot(), hashes: await hashProtected(place, spec.protect) }
    const checks = await runChecks(task, services, unconfined)
    const tree = await files.snapshot()
    const hashes = await hashProtected(place, spec.protect)

    const made = (await files.changes(untouched.tree, tree)).filter(({ status }) => status === 'added')
    const originals = [...hashes].filter(([file]) => untouched.hashes.has(file))
    const byproducts = [
      ...made.map(({ path }) => path),
      ...[...hashes.keys()].filter((file) => !untouched.hashes.has(file)),
    ]
    await keepOriginals(
      task,
      services,
      originals.map(([file]) => file),
    )
    await files.keep(tree)

    const rewritten = originals.filter(([file, hash]) => untouched.hashes.get(file) !== hash).map(([file]) => file)
    for (const warning of warnings(task, checks, rewritten)) task.say(warning, 'warning')
    if (spec.protect.length) task.say(`Protected files: ${originals.length}.`)
    const failing = checks.filter(({ passed }) => !passed).map(({ command }) => command)
    task.write({ type: 'goal.baseline', tree, protectedFiles: Object.fromEntries(originals), byproducts, failing })
    record(task, { type: 'started', checks: briefly(task, checks), fingerprint: tree })
  })
}

function* warnings({ spec }: GoalTask, checks: CheckResult[], rewritten: string[]): Iterable<string> {
  for (const { command, exitCode, output } of checks) {
    if (exitCode !== NOT_FOUND) continue
    const said = output.trim().split('\n').at(-1)
    yield `The check ${JSON.stringify(command)} names a command that was not found (${said}). The goal cannot complete until it passes; if it is mistyped, cancel and start again.`
  }
  if (rewritten.length)
    yield `The checks change protected files (${rewritten.slice(0, 5).join(', ')}). If they do so on every run the goal cannot complete: start again, and leave those out with --protect "!PATH".`
  if (!spec.verifiers && checks.every(({ passed }) => passed))
    yield `${checks.length ? 'Every check passes already' : 'There is no check'} and there are no verifiers, so the worker will be taken at its word.`
}

export async function makePlan(task: GoalTask, services: Services, goal: Goal): Promise<void> {
  // After an edit, whoever is still at work is at work on the old objective.
  const worker = workerOf(task, goal)
  if (worker) await task.stop(worker.id, { turnOnly: true })
  await dismissHelpers(task)
  if (!task.spec.plan) return void record(task, { type: 'planned', criteria: [], checklist: [] })

  task.show('the plan', true)
  const request = () => ({ prompt: plannerPrompt(task, goal) })
  const { value } = await consult(task, services, {
    role: 'planner',
    tries: services.settings.limits.goalHelperTries,
    request,
  })
  const { criteria, checklist } = plan.parse(value)
  record(task, { type: 'planned', criteria, checklist })
  task.say(['The goal is met when:', ...criteria].join('\n- '))
}
