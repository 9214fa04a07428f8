import type { Services } from '../agent/services.ts'
import { BatonError } from '../kernel/errors.ts'
import { completed, type Outcome } from '../kernel/values.ts'
import { shelveUnfinished } from './attempts.ts'
import type { Order, WorkflowTask } from './events.ts'
import { budgetOf, Journal } from './journal.ts'
import { Pass } from './pass.ts'
import { Scratch } from './scratch.ts'

export async function runWorkflow(services: Services, task: WorkflowTask, afterCrash: boolean): Promise<Outcome> {
  const journal = task.follow(new Journal(task.log, task.spec.script))
  // The last owner may have died before it reported a pause, so no person has lifted it and it is made again.
  if (afterCrash) journal.pauses.clear()
  if (!journal.passes.length || task.inbox.length) beginPass(task, journal)
  await shelveUnfinished(task, journal)
  const scratch = new Scratch(services.settings.limits, () => services.workspace.outputPath(`scratch-${task.id}`))
  const warn = (text: string) => void (journal.warnings.has(text) || task.say(text, 'warning'))
  const snapshot = snapshotAhead(services, task)
  try {
    return completed(await new Pass({ task, services, journal, scratch, warn }).run())
  } catch (error) {
    throw task.record.parent === null ? withWayOn(error, task.id) : error
  } finally {
    await snapshot
    if (journal.passes.length > 1 && !task.attempt.cutShort) tellReuse(task, journal)
  }
}

/**
 * A vendor's turn cannot begin until the folder has a snapshot, and a run's first one starts git several times. So it is
 * taken while the interpreter starts. Whoever needs one next meets any failure again.
 */
async function snapshotAhead(services: Services, { scope }: WorkflowTask): Promise<void> {
  const { mode, root } = services.workspace.at(scope)
  if (services.settings.agent === 'builtin' || mode === 'read-only') return
  const { openGit } = await import('../workspace/git/index.ts')
  await openGit(services)
    .then((git) => git.snapshot(root))
    .catch(() => {})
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
