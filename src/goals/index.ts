// Goals: one worker, round after round, until Baton's own checks and independent verifiers say that it is done.
//
// `state.ts` and `changes.ts` are the state machine, `driver.ts` does what the state says is next, and `prompts/` has
// what each role is told.
import type { FamilyFactory, Services } from '../agent/services.ts'
import type { Kind } from '../kernel/kind.ts'
import { overspent } from './budget.ts'
import type { GoalSpec } from './spec.ts'
import { updateGoal } from './tool.ts'

export const goals: FamilyFactory = (services) => ({ kinds: { goal: goalKind(services) }, tools: () => [updateGoal] })

function goalKind(services: Services): Kind<GoalSpec> {
  /** The goals that this process has driven before. Only a goal's first time here can follow a resume. */
  const driven = new Set<string>()
  return {
    inbox: 'messages',
    prepare: async (request, parent) => (await import('./prepare.ts')).prepareGoal(services, request, parent),

    async run(task) {
      // Before anything is awaited: on a resume the goal's agents start at the same time as it does.
      if (task.spec.budgetTokens !== undefined) task.guard = () => overspent(task)
      // A resume lifts the goal's pause only if a person has seen it. After a crash, nobody may have.
      const runResumed = !driven.has(task.id) && task.run.record.crashes === 0 && task.record.held === true
      driven.add(task.id)
      return (await import('./driver.ts')).drive(task, services, runResumed)
    },
  }
}
