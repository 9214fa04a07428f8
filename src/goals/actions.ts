// What `update_goal` does. Each action is safe to repeat, since a call is run again after a crash.
import type { AgentTask } from '../agent/spec.ts'
import type { ToolContext, ToolOutput } from '../agent/tool.ts'
import { BatonError } from '../kernel/errors.ts'
import type { Report } from './changes.ts'
import { editGoal, goalUnder, pauseGoal, resumeGoal, submit } from './orders.ts'
import { setGoal } from './prepare.ts'
import { CLAIMED, created, ticked } from './prompts/worker.ts'
import { factOf, goalOf, withGoal } from './record.ts'
import { heardIn, roundHeard } from './rounds.ts'
import type { GoalCall } from './tool.ts'

export async function act(call: GoalCall, context: ToolContext): Promise<ToolOutput> {
  const { action, objective, checks, protect, revision, summary, done } = call
  const { task } = context
  const { run, record } = task
  const isWorker = record.facts.goalRole === 'worker'
  if (action === 'create') {
    // `setGoal` refuses a worker even at a person's request, and gives the better reason.
    if (!isWorker) demandPerson(task, action)
    return created(await setGoal(task, context.key, { objective, checks, protect }))
  }

  const id = isWorker ? record.parent : goalUnder(run, task.id)?.id
  if (!id) throw new BatonError('not-found', 'You have no goal.')
  const key = `${task.id}#${context.key}`
  const report = (change: Report) => {
    if (!isWorker)
      throw new BatonError('denied', `Only the goal's worker may use "${action}". You will be told when it ends.`)
    return submit(run, id, { ...change, round: roundHeard(task.log) }, key)
  }

  switch (action) {
    case 'get': {
      const { spend: _, ...fact } = await withGoal(run, id, (goal) => factOf(goalOf(goal)))
      return JSON.stringify({ task: id, status: run.tree.get(id).status, ...fact })
    }
    case 'progress':
      return ticked(await report({ type: 'tick', items: done?.length ? done : undefined }), run.settings.limits)
    case 'complete':
    case 'blocked':
      if (action === 'blocked' && !summary?.trim())
        throw new BatonError('invalid', 'Give a `summary`: what stops you, what you tried and what is needed.')
      await report({ type: 'claim', claim: { kind: action, summary: summary?.trim() || 'The objective is met.' } })
      return { text: CLAIMED, endsTurn: true }
    case 'edit':
      demandPerson(task, action)
      if (revision === undefined) throw new BatonError('invalid', 'Give the `revision` that the action "get" shows.')
      await editGoal(run, id, objective, revision, key)
      return { text: 'Edited. Work on the new objective starts with the next round.', endsTurn: isWorker }
    case 'pause':
      demandPerson(task, action)
      await pauseGoal(run, id, key)
      return { text: 'Paused.', endsTurn: isWorker }
    case 'resume':
      demandPerson(task, action)
      await resumeGoal(run, id, key)
      return 'Resumed.'
  }
}

/** Authority lasts for the turn that a person's message opened or joined. No text can stand in for that. */
function demandPerson({ log }: AgentTask, action: string): void {
  const turn = log.findLastIndex(({ type }) => type === 'agent.answer' || type === 'ended') + 1
  if (!heardIn(log, turn).some(({ source }) => source.from === 'person'))
    throw new BatonError('denied', `Only a person may ${action} a goal, and none has spoken in this turn.`)
}
