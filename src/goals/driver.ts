// Does what a goal's state says is next. Each step ends by recording a change, so a resume is just the next step.
import type { Services } from '../agent/services.ts'
import { messageOf } from '../kernel/errors.ts'
import { wakes } from '../kernel/task-state.ts'
import { completed, type Outcome } from '../kernel/values.ts'
import { close } from './closing.ts'
import type { GoalPhase, GoalResult } from './facts.ts'
import { inspect } from './inspection.ts'
import { makePlan, start } from './opening.ts'
import { judge } from './panel.ts'
import { goalOf, record, validate } from './record.ts'
import { Breakdown } from './roles.ts'
import { beginRound, work } from './rounds.ts'
import type { GoalTask } from './spec.ts'
import { type Goal, isVerified } from './state.ts'
import { halt, stayPaused } from './stops.ts'

type Step = (task: GoalTask, services: Services, goal: Goal) => Promise<void>

const STEPS: Record<GoalPhase, Step> = {
  starting: start,
  planning: makePlan,
  ready: beginRound,
  working: work,
  checking: inspect,
  verifying: judge,
  closing: close,
  complete: async (task) => void record(task, { type: 'reopened' }),
}

/** `runResumed`: the goal was paused, and a person has resumed its run since. */
export async function drive(task: GoalTask, services: Services, runResumed: boolean): Promise<Outcome> {
  validate(task)
  for (let mayGoOn = runResumed; ; mayGoOn = false) {
    task.attempt.check()
    await stayPaused(task, goalOf(task), mayGoOn)
    const goal = goalOf(task)
    if (goal.phase === 'complete' && !task.inbox.some(wakes)) return completed(resultOf(goal))
    try {
      await STEPS[goal.phase](task, services, goal)
    } catch (error) {
      task.attempt.check()
      // Nothing that breaks is a goal's outcome: the work is kept, and the step is tried again on resume.
      const code = error instanceof Breakdown && error.byPerson ? 'user' : 'infra'
      halt(task, { code, what: messageOf(error).replace(/\.?$/, '.') })
    }
  }
}

const resultOf = (goal: Goal): GoalResult => ({
  summary: goal.summary ?? '',
  rounds: goal.rounds,
  verified: isVerified(goal),
})
