// Changing a goal from outside its driver. The caller has already checked that whoever asks has the right to.
import { BatonError } from '../kernel/errors.ts'
import type { Run } from '../kernel/run.ts'
import type { TaskRecord } from '../kernel/task-state.ts'
import { hasEnded } from '../kernel/values.ts'
import type { Order, Report } from './changes.ts'
import { goalOf, record, withGoal } from './record.ts'
import { parseObjective } from './request.ts'
import type { Goal } from './state.ts'
import { pauseOf } from './stops.ts'

/** An agent's goal: the one that has not ended, or else its last. */
export function goalUnder(run: Run, agent: string): TaskRecord | undefined {
  const goals = run.tree.children(agent).filter(({ kind }) => kind === 'goal')
  return goals.find(({ status }) => !hasEnded(status)) ?? goals.at(-1)
}

/** Applies a change once for each key. After a person's change, the driver starts again from the new state. */
export function submit(run: Run, id: string, change: Order | Report, key?: string): Promise<Goal> {
  return withGoal(run, id, (task) => {
    if (key && task.log.some((event) => event.type === 'goal.state' && event.key === key)) return goalOf(task)
    const { status } = task.record
    if (hasEnded(status) || status === 'stopping')
      throw new BatonError('invalid', `The goal is ${status}. Set a new one.`)
    const goal = record(task, change, key)
    if (goal.orderedAt === goal.revision) run.scheduler.active(id)?.attempt.abort()
    return goal
  })
}

export const editGoal = async (
  run: Run,
  id: string,
  objective: unknown,
  revision?: number,
  key?: string,
): Promise<Goal> => submit(run, id, { type: 'edit', objective: parseObjective(objective), revision }, key)

export const pauseGoal = (run: Run, id: string, key?: string): Promise<Goal> =>
  submit(run, id, { type: 'pause', reason: pauseOf(run, id, 'user', 'A person paused the goal.') }, key)

export const resumeGoal = (run: Run, id: string, key?: string): Promise<Goal> =>
  submit(run, id, { type: 'resume' }, key)
