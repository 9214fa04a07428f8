// Baton's own run of a goal's checks.
import { approveCommand, NO_SANDBOX } from '../agent/approval.ts'
import type { Services } from '../agent/services.ts'
import type { Place } from '../workspace/types.ts'
import type { CheckResult } from './facts.ts'
import { goalOf } from './record.ts'
import type { GoalTask } from './spec.ts'

/** Whether the checks are to run outside a sandbox. They run the worker's code, so a person is asked each time. */
export async function approveChecks(task: GoalTask, place: Place): Promise<boolean> {
  const { checks } = task.spec
  if (!checks.length || !(await place.needsApproval())) return false
  await approveCommand(task, `checks@${goalOf(task).revision}`, checks.join('\n'), NO_SANDBOX)
  return true
}

/** Runs every check, also after one has failed, so that the worker hears of them all in one round. */
export async function runChecks(task: GoalTask, services: Services, unconfined: boolean): Promise<CheckResult[]> {
  const place = services.workspace.at(task.scope)
  const options = { signal: task.signal, timeoutMs: services.settings.limits.checkTimeoutMs, unconfined }
  const checks: CheckResult[] = []
  for (const command of task.spec.checks) {
    task.show(`check ${command}`)
    await task.run.commit()
    const began = Date.now()
    const { exitCode, timedOut, output } = await services.change(task, () => place.exec(command, options))
    // A command can catch the signal that stops it, and exit with 0.
    checks.push({ command, passed: exitCode === 0 && !timedOut, exitCode, timedOut, ms: Date.now() - began, output })
  }
  if (checks.length) task.write({ type: 'goal.checked', checks })
  return checks
}

/** Keeps only the end of each output, because the goal's state is written whole with each change. */
export function briefly({ run }: GoalTask, checks: CheckResult[]): CheckResult[] {
  const tail = (output: string) => output.slice(-run.settings.limits.goalOutputChars).replace(/^[\udc00-\udfff]/, '')
  return checks.map((check) => ({ ...check, output: tail(check.output) }))
}
