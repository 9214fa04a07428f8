// A goal's log: reading its state from it, and writing a change to it.
import type { Event, EventType } from '../kernel/events.ts'
import type { Run } from '../kernel/run.ts'
import { Task } from '../kernel/task.ts'
import type { Change } from '../workspace/git/index.ts'
import { apply, type GoalChange } from './changes.ts'
import { type CheckResult, type GoalFact, type Spend, spendByRole } from './facts.ts'
import type { GoalSpec, GoalTask } from './spec.ts'
import { admit, findingsOf, firstGoal, type Goal } from './state.ts'

export interface Protection {
  /** The goal's patterns, and an exception for each folder of build output. */
  patterns: string[]
  hashes: Record<string, string>
  /** Files that match, and that the first run of the checks made. Later runs may write them again. */
  made: string[]
}

/** The workspace after the first run of the checks, before any agent has touched it. */
interface Baseline {
  tree: string
  protection: Protection
  /** The files that the checks added or changed. */
  byproducts: Change[]
  /** The checks that failed. */
  failing: string[]
}

declare module '../kernel/events.ts' {
  interface EventTypes {
    /** A whole snapshot. `key` names the tool call that asked for it, so that the call is safe to repeat. */
    'goal.state': { goal: Goal; cause: GoalChange['type']; key?: string }
    'goal.baseline': Baseline
    /** A run of the checks, with their output. */
    'goal.checked': { checks: CheckResult[] }
  }
}

export const latest = <T extends EventType>({ log }: GoalTask, type: T): Event<T> | undefined =>
  log.findLast((event) => event.type === type) as Event<T> | undefined

export const goalOf = (task: GoalTask): Goal => latest(task, 'goal.state')?.goal ?? firstGoal(task.spec)

export function baselineOf(task: GoalTask): Event<'goal.baseline'> {
  const baseline = latest(task, 'goal.baseline')
  if (!baseline) throw new Error('The goal has not started.')
  return baseline
}

/** Folds the log through the reducer, which from now on also sees each snapshot before it is written. */
export function validate(task: GoalTask): void {
  let goal = firstGoal(task.spec)
  task.follow({
    apply(event) {
      if (event.type === 'goal.state') goal = admit(goal, event.goal, task.spec)
    },
  })
}

/** Writes a change, or throws if it is refused. While a goal is paused, nothing under it works. */
export function record(task: GoalTask, change: GoalChange, key?: string): Goal {
  task.signal.throwIfAborted()
  const goal = apply(goalOf(task), change, task.spec)
  task.write({ type: 'goal.state', goal, cause: change.type, key })
  task.note({ goal: factOf(goal, spendOf(task)) })
  task.hold(goal.pause !== undefined)
  return goal
}

/** Acts on a goal from outside its driver, whether or not that is at work. */
export const withGoal = <T>(run: Run, id: string, use: (task: GoalTask) => T): Promise<T> =>
  run.tree.use(id, (state) => use(new Task<GoalSpec>(run, state)))

function spendOf({ run, id }: GoalTask): Spend {
  const tasks = run.tree.descendants(id).map(({ id, parent, usage, facts }) => ({ id, parent, usage, ...facts }))
  return spendByRole(tasks, id)
}

export function factOf(goal: Goal, spend: Spend = {}): GoalFact {
  const { revision, objective, phase, pause, criteria, checklist, rounds, checks, verdicts, tree } = goal
  const ran = checks.map(({ command, exitCode }) => ({ command, exitCode }))
  return {
    revision,
    objective,
    phase,
    pause,
    criteria,
    checklist,
    rounds,
    maxRounds: goal.lastRound,
    rejections: goal.counts.rejections,
    findings: findingsOf(goal),
    checks,
    verdicts,
    spend,
    evidence: phase === 'complete' && tree !== undefined ? { tree, checks: ran, verdicts } : undefined,
  }
}
