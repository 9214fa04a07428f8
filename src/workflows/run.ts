import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import { completed, type Outcome } from '../kernel/values.ts'
import type { Order, WorkflowTask } from './events.ts'
import { Journal } from './journal.ts'
import { budgetOf, Pass } from './pass.ts'

export async function runWorkflow(services: Services, task: WorkflowTask, afterCrash: boolean): Promise<Outcome> {
  const journal = task.follow(new Journal(task.log, task.spec.script))
  // A pause that the last owner did not live to report is not one that a person has lifted.
  if (afterCrash) journal.pauses.clear()
  if (!journal.passes.length || task.inbox.length) beginPass(task, journal)
  try {
    return completed(await new Pass(task, services, journal).run())
  } catch (error) {
    throw task.record.parent === null ? withWayOn(error, task.id) : error
  } finally {
    if (journal.passes.length > 1 && !task.attempt.cutShort) tellReuse(task, journal)
  }
}

/** A failed run is finished, so a plain `resume` would only repeat the error. */
function withWayOn(error: unknown, run: string): unknown {
  if (!(error instanceof BatonError) || error.code === 'unavailable') return error
  const ways = `baton resume ${run} --script FILE after an edit, or else --retry-failed`
  return new BatonError(error.code, `${error.message}\nFinished calls are kept. To go on: ${ways}`)
}

/** Takes the orders in the inbox, if there are any. */
function beginPass(task: WorkflowTask, { passes: [first] }: Journal): void {
  const { script, phases, retryFailed }: Order = Object.assign({}, ...task.inbox.map(({ data }) => data))
  task.hear(task.inbox)
  // The script asks again for what it still wants to know.
  for (const { key } of task.record.questions ?? []) task.withdraw(key)
  const now = budgetOf(task)
  task.write({ type: 'workflow.pass', script, retryFailed, budget: { ...now, spent: (first?.budget ?? now).spent } })
  if (phases) task.note({ phases })
}

function tellReuse(task: WorkflowTask, { entries, pass }: Journal): void {
  const work = entries.filter(({ answer }) => answer.child)
  const reused = work.filter(({ answer }) => answer.seq < pass.seq).length
  const ran = work.length - reused
  task.note({ calls: { reused, ran } })
  task.say(`Reused ${reused} saved ${reused === 1 ? 'call' : 'calls'}, and ran ${ran}.`)
}
