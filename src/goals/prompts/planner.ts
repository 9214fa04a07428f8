import * as z from 'zod'
import type { GoalTask } from '../spec.ts'
import type { Goal } from '../state.ts'
import { checkReports, lastChecks, objectiveOf, paragraphs, termsOf } from './common.ts'

export const plan = z.object({
  criteria: z.array(z.string().min(1).max(1000)).min(1).max(20),
  checklist: z.array(z.string().min(1)).min(1).max(100),
})

const BRIEF = `You are planning work that another agent will do, and that independent verifiers will then judge. Look at as much of the workspace as you need to be specific. Do not do the work.

Submit two lists.

criteria: what must be true at the end, usually 3 to 8 statements. They cannot be changed later, and the work is not done until each one holds.
- Each is an outcome that a stranger can confirm by reading files or running commands, in a copy of the workspace with this sandbox's network and programs. None is about how the work was done.
- Each can be met without touching a protected file, and without mending faults that are there already and that the objective leaves alone.
- Together they cover all that the objective asks for, with its constraints, and nothing that it does not ask for.
- Say what, not how. Fix a design, name or file only where the objective does.
- Where a check could pass without the objective being met, add the criterion that rules that out.

checklist: the steps, in order, each a piece of work that can be finished and tested by itself. The worker sees one at a time, so name the files and commands that it needs.`

export const plannerPrompt = (task: GoalTask, goal: Goal): string =>
  paragraphs(BRIEF, objectiveOf(goal), termsOf(task), checkReports(lastChecks(task)))
