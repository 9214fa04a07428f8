// A goal's last word: when it is proven, and when it is blocked.
import { textOf } from '../agent/inbox.ts'
import type { Services } from '../agent/services.ts'
import { wakes } from '../kernel/task-state.ts'
import { hasEnded } from '../kernel/values.ts'
import { tokensLeft } from './budget.ts'
import { filesOf } from './files.ts'
import { sayRejected } from './inspection.ts'
import { listed } from './prompts/common.ts'
import { blockedPrompt, completedPrompt } from './prompts/summariser.ts'
import { tampering } from './protect.ts'
import { goalOf, record } from './record.ts'
import { consultIfPossible } from './roles.ts'
import { outcomesOf, workerOf } from './rounds.ts'
import type { GoalTask } from './spec.ts'
import { type Goal, isProven, isVerified } from './state.ts'
import { halt } from './stops.ts'

const REPORTS_SHOWN = 5

export async function close(task: GoalTask, services: Services, goal: Goal): Promise<void> {
  const { tree, claim } = goal
  if (tree === undefined || !claim) throw new Error('Nothing was judged.')
  if (!isProven(goal, task.spec)) return closeBlocked(task, services, goal, tree)

  const files = await filesOf(task, services)
  const isUnfinished = () => task.inbox.some(wakes) || !hasEnded(workerOf(task, goal)?.status ?? 'completed')
  const prompt = async () => completedPrompt(goal, await files.changedSinceStart(tree))
  const summary = (isVerified(goal) && !isUnfinished() && (await summarise(task, services, prompt))) || claim.summary

  // A verdict holds for one tree, so this look at the workspace is the last thing that happens.
  const tampered = await tampering(task, services, { additions: false })
  const now = await files.snapshot()
  const drifted = now === tree ? [] : listed((await files.changes(tree, now)).map(({ path }) => path))
  if (isUnfinished()) record(task, { type: 'reopened' })
  else if (tampered.length || now !== tree) sayRejected(task, record(task, { type: 'voided', tampered, drifted }))
  else record(task, { type: 'completed', summary })
}

async function closeBlocked(task: GoalTask, services: Services, goal: Goal, tree: string): Promise<void> {
  const prompt = async () => {
    const reports = (await outcomesOf(task, goal)).map(({ value }) => textOf(value)).filter(Boolean)
    const changes = await (await filesOf(task, services)).changedSinceStart(tree)
    return blockedPrompt(goal, changes, reports.slice(-REPORTS_SHOWN).map(services.workspace.preview))
  }
  const cause =
    goal.claim?.kind === 'blocked' && goal.verdicts.every(({ verdict }) => verdict === 'pass')
      ? `The goal is blocked: ${goal.claim.summary}`
      : ['The verifiers could not tell whether the claim is true:', ...(goal.objections?.findings ?? [])].join('\n- ')
  const what = [cause, await summarise(task, services, prompt)].filter(Boolean).join('\n\n')
  halt(task, { code: 'blocked', what: `${what}\n`, abandon: true })
}

/** It is not worth pausing a finished goal for the budget of its closing message. */
async function summarise(task: GoalTask, services: Services, prompt: () => Promise<string>): Promise<string> {
  const begun = task.children.some(({ key }) => key.startsWith(`${goalOf(task).since}-`))
  if (!begun && (tokensLeft(task) <= 0 || task.run.overBudget(task.id))) return ''
  task.show('the closing message', true)
  return textOf(await consultIfPossible(task, services, 'summariser', prompt)).trim()
}
