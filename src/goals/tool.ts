import * as z from 'zod'
import { defineTool } from '../agent/tool.ts'
import { UPDATE_GOAL } from './spec.ts'

const input = z.object({
  action: z.enum(['create', 'get', 'edit', 'pause', 'resume', 'progress', 'complete', 'blocked']),
  objective: z.string().optional().describe('create, edit: what must hold at the end, in full'),
  checks: z.array(z.string()).optional().describe('create: commands that must exit 0'),
  protect: z.array(z.string()).optional().describe('create: globs of files that must not change'),
  revision: z.int().optional().describe('edit: from get'),
  done: z.array(z.int()).optional().describe('progress: finished checklist items'),
  summary: z.string().optional().describe('complete: what you did and how you checked it. blocked: what is needed'),
})

export type GoalCall = z.output<typeof input>

export const updateGoal = defineTool({
  name: UPDATE_GOAL,
  description:
    'A goal is worked on round after round until checks and independent verifiers confirm it. Create one only when the user asks you to keep going until something holds; edit, pause or resume it only when they ask. Its worker uses progress, complete and blocked.',
  input,
  effect: 'delegate',
  offered: ({ record }) => record.parent === null || record.facts.goalRole === 'worker',
  run: async (call, context) => (await import('./actions.ts')).act(call, context),
})
