import { quote } from '../../agent/inbox.ts'
import type { Limits } from '../../kernel/limits.ts'
import { tokensLeft } from '../budget.ts'
import type { GoalTask } from '../spec.ts'
import type { Goal } from '../state.ts'
import { checkReports, criteriaOf, failedChecks, objectiveOf, openFindings, paragraphs, termsOf } from './common.ts'

const INTRODUCTION = `You are the worker of a goal, which goes on round after round until it is verified. Each round, get as far as you can.
- Your word does not complete it. Baton runs the checks itself, and independent verifiers read your whole diff for stubs, special cases, weakened tests and untrue claims.
- They see the files and your claim, not this conversation, and what you leave running is stopped first.
- Meet the objective as it is written. Do not swap it for an easier one.
- If something that only a person can supply stops all further work, call update_goal "blocked" with what you tried and what is needed. Hard or slow is not blocked.`

const EACH_ROUND =
  'Trust the workspace over your own earlier words: look before you rely on them. When all of the objective holds and you have seen that it does, call update_goal "complete" with what you did and how you checked it.'

export function roundPrompt(
  task: GoalTask,
  goal: Goal,
  { isFirst, originals }: { isFirst: boolean; originals: string },
): string {
  const { rounds, lastRound, counts, tampered, hint, advice } = goal
  return paragraphs(
    `[Baton] Goal round ${rounds} of at most ${lastRound}.${budgetLeft(task)}`,
    isFirst && INTRODUCTION,
    objectiveOf(goal),
    criteriaOf(goal),
    termsOf(task),
    nextItem(goal, task.run.settings.limits),
    openFindings(goal),
    goal.objections && 'Mend each finding. If one is mistaken, show why in your next claim: the verifiers read it.',
    tampered.length > 0 &&
      `Nothing is checked until the protected files are as they were. Remove those that were added; the originals are in ${originals}`,
    checkReports(failedChecks(task)),
    counts.blocked > 0 &&
      'You reported a blocker. See whether it still holds, try another way, and do whatever it does not stop.',
    hint && `A reader of your last reply suggests:\n${quote('suggestion', hint)}`,
    advice &&
      `After several rejected claims, a strategist advises this. The criteria stand.\n${quote('advice', advice)}`,
    EACH_ROUND,
  )
}

function budgetLeft(task: GoalTask): string {
  const { settings, record } = task.run
  const { budgetUsd, budgetTimeMs } = settings
  const tokens = tokensLeft(task)
  const left = [
    Number.isFinite(tokens) && `${Math.max(0, tokens)} tokens`,
    budgetUsd !== null &&
      record.usage.costUsd !== null &&
      `$${Math.max(0, budgetUsd - record.usage.costUsd).toFixed(2)}`,
    budgetTimeMs !== null && `${Math.max(0, Math.round((budgetTimeMs - record.liveMs) / 60_000))} minutes`,
  ].filter(Boolean)
  return left.length ? ` Budget left: ${left.join(', ')}.` : ''
}

function nextItem({ checklist }: Goal, { goalItemBytes }: Limits): string | undefined {
  const index = checklist.findIndex(({ done }) => !done)
  const item = checklist[index]
  if (!item) return undefined
  const { read } = new TextEncoder().encodeInto(item.text, new Uint8Array(goalItemBytes))
  const heading = `Next on the checklist, item ${index + 1} of ${checklist.length}. Tick it with update_goal "progress" to get the one after.`
  return `${heading}\n${quote('item', item.text.slice(0, read))}`
}

export const ticked = (goal: Goal, limits: Limits): string =>
  nextItem(goal, limits) ?? 'Every item is ticked. Confirm each criterion before you claim completion.'

export const CLAIMED = 'Noted. Baton will look into it, and tell you in the next round if more is needed.'

export const created = (goal: string): string =>
  `Started the goal as task ${goal}. Its own worker does the work, and you will be told when it ends. Leave the files alone, and end your turn.`
