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
  const met = new Set<string>()
  return {
    inbox: 'messages',
    prepare: async (request, parent) => (await import('./prepare.ts')).prepareGoal(services, request, parent),

    async run(task) {
      // Before anything is awaited: on a resume the goal's agents start at the same time as it does.
      if (task.spec.budgetTokens !== undefined) task.guard = () => overspent(task)
      // A pause that the last owner did not live to report is not one that a person has seen and lifted.
      const runResumed = !met.has(task.id) && task.run.record.crashes === 0 && task.record.held === true
      met.add(task.id)
      return (await import('./driver.ts')).drive(task, services, runResumed)
    },
  }
}
