import { quote } from '../../agent/inbox.ts'
import type { Work } from '../files.ts'
import type { GoalTask } from '../spec.ts'
import { findingsOf, type Goal } from '../state.ts'
import {
  changedFiles,
  checkReports,
  criteriaOf,
  failedChecks,
  objectiveOf,
  paragraphs,
  section,
  termsOf,
} from './common.ts'

const BRIEF = `A worker keeps claiming to have met the objective below, and its claims keep being rejected. Work out why it is not converging: a wrong diagnosis, a design that cannot meet the criteria, fixes that undo each other, or a finding that it misreads. Read the code to be sure, and change nothing.

Reply with a note to the worker, in under 300 words: the cause, what to stop doing, and the steps to take instead, with files and commands. The objective, the criteria and the checks are fixed, so do not suggest relaxing them.`

export function strategistPrompt(task: GoalTask, goal: Goal, work: Work): string {
  const rejected = task.log.flatMap((event) =>
    event.type === 'goal.state' && event.goal.phase === 'ready' && event.goal.claim ? [event.goal] : [],
  )
  const history = rejected
    .slice(-goal.counts.rejections)
    .map(
      (each) =>
        `Round ${each.rounds}: ${JSON.stringify(each.claim?.summary)}. Found: ${JSON.stringify(findingsOf(each))}`,
    )
  return paragraphs(
    BRIEF,
    objectiveOf(goal),
    criteriaOf(goal),
    termsOf(task),
    section('Its claims, and what was found each time:', 'claims', history),
    checkReports(failedChecks(task)),
    changedFiles(work.changes),
    work.diff && `The diff since the start:\n${quote('diff', work.diff)}`,
  )
}
