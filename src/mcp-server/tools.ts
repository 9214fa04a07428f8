// The server's tools and their descriptions. What a caller may do is decided in library/guest.ts.
import type { McpServer, ServerContext, ToolAnnotations } from '@modelcontextprotocol/server'
import * as z from 'zod'
import { BatonError } from '../kernel/errors.ts'
import type { Json } from '../kernel/values.ts'
import { type Guest, SCRIPT_GUIDE } from '../library/guest.ts'
import { runOf } from '../library/inspect.ts'
import { diffReport, listReport, startReport, statusReport } from './reports.ts'
import { waitFor } from './wait.ts'

const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false }

/** Models fill optional parameters that they do not mean with null or "". */
const optional = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional()).optional()

const run = z.string()
const task = z.string().describe('A run id, or a task id such as RUN.3')
const offset = optional(z.int().min(0))

export function registerTools(server: McpServer, guest: Guest): void {
  /** The input is strict, so that a caller that tries to set a limit is told that it cannot. */
  function tool<Shape extends z.ZodRawShape>(
    name: string,
    description: string,
    shape: Shape,
    answer: (input: z.output<z.ZodObject<Shape, z.core.$strict>>, context: ServerContext) => Promise<object | string>,
    annotations?: ToolAnnotations,
  ): void {
    const inputSchema: z.ZodType<Parameters<typeof answer>[0]> = z.strictObject(shape)
    server.registerTool(name, { description, inputSchema, annotations }, async (input, context) => {
      const reply = await answer(input, context)
      return { content: [{ type: 'text', text: typeof reply === 'string' ? reply : JSON.stringify(reply) }] }
    })
  }

  /** How many questions each run had when the caller last saw it: one more ends a wait. */
  const questionsSeen = new Map<string, number>()

  async function report(id: string, from?: number) {
    const status = await guest.status(id)
    questionsSeen.set(id, status.questions)
    return statusReport(status, guest.limits, from)
  }

  tool(
    'start_agent',
    'Start one agent on a long task; it may delegate. It sees only the prompt. Returns a run id at once.',
    { prompt: z.string() },
    async ({ prompt }) => startReport(await guest.run(prompt)),
  )

  tool(
    'start_workflow',
    `Start a script that directs many agents. Returns a run id at once. ${SCRIPT_GUIDE}`,
    { script: optional(z.string()), name: optional(z.string()), args: optional(z.unknown()) },
    async ({ script, name, args }) => {
      const source = script ? { script } : name
      if (!source || (script && name)) throw new BatonError('invalid', 'Give either `script` or `name`.')
      return startReport(await guest.workflow(source, args as Json | undefined))
    },
  )

  tool(
    'start_goal',
    'Start work that goes on until the checks pass and independent verifiers agree that the objective is met. Returns a run id at once.',
    { objective: z.string(), checks: optional(z.array(z.string())).describe('Shell commands that must exit with 0') },
    async ({ objective, checks }) => startReport(await guest.goal(objective, checks)),
  )

  const longestWait = guest.limits.mcpWaitMs / 1000
  tool(
    'status',
    'A run’s status, result and spend, and the tasks that ask, failed or are at work.',
    {
      run,
      wait: optional(z.union([z.boolean(), z.number().min(0)])).describe(
        `true, or seconds: first wait until it ends, pauses or asks, for ${longestWait} s at most`,
      ),
      offset: offset.describe('Where to read on in a long result'),
    },
    async ({ run, wait, offset }, context) => {
      const seconds = wait === true ? longestWait : Math.min(wait || 0, longestWait)
      if (seconds) await waitFor(guest, run, { seconds, questions: questionsSeen.get(run) ?? 0 }, context)
      return report(run, offset)
    },
    READS,
  )

  tool(
    'list',
    'The runs of this workspace, newest first.',
    { offset },
    async ({ offset }) => listReport(await guest.list(), guest.limits, offset),
    READS,
  )

  tool(
    'send',
    'Send a message to an agent or a goal. If its run has ended or stopped, it is read after resume.',
    { task, text: z.string() },
    ({ task, text }) => guest.send(task, text).then(() => report(runOf(task))),
  )

  tool(
    'answer',
    'Answer a workflow’s question; if the run has paused, then call resume. It cannot approve a command.',
    { task, value: z.unknown().nonoptional() },
    ({ task, value }) => guest.answer(task, value as Json).then(() => report(runOf(task))),
  )

  tool(
    'resume',
    'Carry on a run that is paused or interrupted. Finished work is not repeated. Only the user can raise a budget or undo their own pause.',
    {
      run,
      retry_failed: optional(z.boolean()).describe('For a workflow, finished too: run its failed agents again'),
      script: optional(z.string()).describe('For a workflow: an edited script; calls that are unchanged are reused'),
    },
    async ({ run, retry_failed: retryFailed, script }) => {
      await guest.resume(run, { retryFailed, script: script ? { script } : undefined })
      return report(run)
    },
  )

  tool('cancel', 'Stop a run, or one task and all under it, for good. Changes to files stay.', { task }, ({ task }) =>
    guest.cancel(task).then(() => report(runOf(task))),
  )

  tool(
    'diff',
    'The changes in a task’s worktree, or in all of a run’s. Agents without a worktree change the workspace itself.',
    { task, stat: optional(z.boolean()).describe('Only a line for each file'), offset },
    async ({ task, stat, offset }) => diffReport(await guest.diff(task, stat), guest.limits, offset),
    READS,
  )
}
