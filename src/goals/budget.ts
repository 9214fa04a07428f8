// A goal's own budget, below the run's.
import type { Event } from '../kernel/events.ts'
import { type Pause, tokensOf } from '../kernel/values.ts'
import type { GoalTask } from './spec.ts'

declare module '../kernel/events.ts' {
  interface EventTypes {
    /** The goal has spent `limit`. `ceiling` is the run's budget then or, if it had none (`open`), what it had spent. */
    'goal.overspent': { limit: number; ceiling: number; open: boolean }
  }
}

/** Only a person can raise the run's budget, and the goal's then rises by as much. */
function limitOf({ log, spec, run }: GoalTask): number {
  const last = log.findLast((event): event is Event<'goal.overspent'> => event.type === 'goal.overspent')
  if (!last) return spec.budgetTokens ?? Number.POSITIVE_INFINITY
  const ceiling = run.settings.budgetTokens ?? (last.open ? last.ceiling : Number.POSITIVE_INFINITY)
  return last.limit + Math.max(0, ceiling - last.ceiling)
}

const spentBy = ({ run, id }: GoalTask) => run.tree.descendants(id).reduce((sum, { usage }) => sum + tokensOf(usage), 0)

/** Under the goal's budget and the run's. Infinite if neither is set. */
export function tokensLeft(task: GoalTask): number {
  const { settings, record } = task.run
  const ofRun = (settings.budgetTokens ?? Number.POSITIVE_INFINITY) - tokensOf(record.usage)
  return Math.min(ofRun, limitOf(task) - spentBy(task))
}

/** Why nothing under the goal may start a request, if that is so. */
export function overspent(task: GoalTask): Pause | undefined {
  const [limit, spent] = [limitOf(task), spentBy(task)]
  if (spent < limit) return undefined
  const { id, settings, record } = task.run
  const ceiling = settings.budgetTokens ?? tokensOf(record.usage)
  task.write({ type: 'goal.overspent', limit, ceiling, open: settings.budgetTokens === null })
  const goOn = `baton resume ${id} --budget-tokens ${Math.ceil((ceiling + spent) / 1000)}k`
  const message = `The goal ${task.id} has spent its budget of ${limit} tokens. It rises with the run's. To go on: ${goOn}`
  return { code: 'budget', message }
}
