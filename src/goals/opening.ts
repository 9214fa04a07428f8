// Before the first round: what the workspace was, and what will count as done.
import type { Services } from '../agent/services.ts'
import { approveChecks, briefly, runChecks } from './checks.ts'
import type { CheckResult } from './facts.ts'
import { filesOf } from './files.ts'
import { plan, plannerPrompt } from './prompts/planner.ts'
import { protect } from './protect.ts'
import { record } from './record.ts'
import { consult, dismissHelpers } from './roles.ts'
import { workerOf } from './rounds.ts'
import type { GoalTask } from './spec.ts'
import type { Goal } from './state.ts'

const NOT_FOUND = 127

export async function start(task: GoalTask, services: Services): Promise<void> {
  const files = await filesOf(task, services)
  const unconfined = await approveChecks(task, services.workspace.at(task.scope))
  await task.shield(async () => {
    const untouched = await files.snapshot()
    let checks: CheckResult[] = []
    const protection = await protect(task, services, async () => {
      checks = await runChecks(task, services, unconfined)
    })
    const tree = await files.snapshot()
    const byproducts = await files.changes(untouched, tree)
    await files.pin(tree)

    for (const warning of warnings(task, checks)) task.say(warning, 'warning')
    const failing = checks.filter(({ passed }) => !passed).map(({ command }) => command)
    task.write({ type: 'goal.baseline', tree, protection, byproducts, failing })
    record(task, { type: 'started', checks: briefly(task, checks), fingerprint: tree })
  })
}

function* warnings({ spec }: GoalTask, checks: CheckResult[]): Iterable<string> {
  for (const { command, exitCode, timedOut, output } of checks) {
    const check = `The check ${JSON.stringify(command)}`
    if (timedOut) yield `${check} did not end in time. If it needs longer, raise limits.checkTimeoutMs in the config.`
    else if (exitCode === NOT_FOUND)
      yield `${check} names a command that was not found (${output.trim().split('\n').at(-1)}). The goal cannot complete until it passes; if it is mistyped, cancel and start again.`
  }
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
