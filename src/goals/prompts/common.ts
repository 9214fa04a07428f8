// The parts that several prompts share. Whatever another party wrote is quoted, so it never passes for Baton's words.
import { quote } from '../../agent/inbox.ts'
import type { Change } from '../../workspace/git/index.ts'
import type { CheckResult } from '../facts.ts'
import { latest } from '../record.ts'
import type { GoalTask } from '../spec.ts'
import { findingsOf, type Goal, howItEnded } from '../state.ts'

const MOST_LISTED = 50
const SLOW_MS = 60_000

type Part = string | false | undefined

export const paragraphs = (...parts: Part[]): string => parts.filter(Boolean).join('\n\n')

/** A list that stays short, however many files there are. */
export const listed = (items: string[]): string[] =>
  items.length > MOST_LISTED ? [...items.slice(0, MOST_LISTED), `(and ${items.length - MOST_LISTED} more)`] : items

/** Nothing if there are no items. */
export const section = (heading: string, tag: string, items: string[]): Part =>
  items.length > 0 && `${heading}\n${quote(tag, items.map((item) => `- ${item}`).join('\n'))}`

export const objectiveOf = ({ objective }: Goal): string => `Objective: ${JSON.stringify(objective)}`

export const criteriaOf = ({ criteria }: Goal): Part => section('Acceptance criteria (fixed):', 'criteria', criteria)

export function checklistOf({ checklist }: Goal): Part {
  const items = checklist.map(({ text, done }) => `[${done ? 'x' : ' '}] ${text}`)
  return section('Checklist, as the worker has ticked it:', 'checklist', items)
}

export const openFindings = (goal: Goal): Part => section('Open findings:', 'findings', findingsOf(goal))

export const changedFiles = (changes: Change[]): Part =>
  section('Files changed since the start:', 'files', listed(changes.map(({ path, status }) => `${status}: ${path}`))) ||
  'No file has changed since the start.'

/** Baton's last run of the checks, with all of their output that it keeps. */
export const lastChecks = (task: GoalTask): CheckResult[] => latest(task, 'goal.checked')?.checks ?? []

export const failedChecks = (task: GoalTask): CheckResult[] => lastChecks(task).filter(({ passed }) => !passed)

export function checkReports(checks: CheckResult[]): string {
  const report = (check: CheckResult) => {
    const result = check.passed ? 'passed' : `failed (${howItEnded(check)})`
    // An agent that does not know will run it with the usual timeout, and learn nothing.
    const took = check.ms < SLOW_MS ? '' : ` after ${Math.round(check.ms / 1000)} s, so mind timeout_ms if you run it`
    return `When Baton last ran ${JSON.stringify(check.command)} it ${result}${took}:\n${quote('output', check.output.trim())}`
  }
  return paragraphs(...checks.map(report))
}

export function termsOf({ spec }: GoalTask): string {
  const quoted = (items: string[]) => items.map((item) => JSON.stringify(item)).join(', ')
  return [
    spec.checks.length > 0 && `Checks that must pass: ${quoted(spec.checks)}`,
    spec.protect.length > 0 && `Protected, so not to be changed, deleted or added to: ${quoted(spec.protect)}`,
  ]
    .filter(Boolean)
    .join('\n')
}
