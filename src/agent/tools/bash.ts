import * as z from 'zod'
import { BatonError } from '../../kernel/errors.ts'
import { approveCommand, NO_SANDBOX } from '../approval.ts'
import { defineTool } from '../tool.ts'

/** The longest delay that a timer can hold is 24 days; a day is more than any foreground command needs. */
const LONGEST_TIMEOUT_MS = 86_400_000

export const bash = defineTool({
  name: 'bash',
  description: 'Run a command in a new shell in the working folder, with no input.',
  input: z.object({
    command: z.string().min(1),
    timeout_ms: z.int().positive().optional().describe('Default 2 minutes'),
    background: z.boolean().optional().describe('For long work: returns a task id, and you are told when it ends'),
    service: z.boolean().optional().describe('For a server: runs in the background until you finish'),
    escalate: z.string().optional().describe('Why it must run outside the sandbox; a person decides'),
  }),

  async authorize({ command, escalate }, { task, place, key }) {
    if (place.mode === 'full-access') return
    if (await place.needsApproval()) return approveCommand(task, key, command, NO_SANDBOX)
    if (!escalate) return
    if (task.record.parent !== null)
      throw new BatonError('denied', 'Only the root agent may ask to leave the sandbox. Report the limit instead.')
    await approveCommand(task, key, command, escalate)
  },

  async run({ command, timeout_ms, background, service }, { task, services, place, key, signal }) {
    const unconfined = task.answerTo(key) === true
    if (background || service) {
      const job = await task.run.kind('job').prepare({ command, service, unconfined }, task)
      return `Started task ${task.spawn(key, job)}.`
    }
    const timeoutMs = Math.min(timeout_ms ?? services.settings.limits.commandTimeoutMs, LONGEST_TIMEOUT_MS)
    const { exitCode, timedOut, output } = await place.exec(command, { signal, timeoutMs, unconfined })
    const ending = timedOut
      ? `[Stopped after ${timeoutMs / 1000} s. Raise timeout_ms, or use background.]`
      : exitCode !== 0 && `[Exit code ${exitCode}]`
    return { text: [output.trimEnd(), ending].filter(Boolean).join('\n') || '[No output]', sized: true }
  },
})
