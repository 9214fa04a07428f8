// What the tools answer. An answer lands in another model's window, so it must not grow with the run.
import type { Limits } from '../kernel/limits.ts'
import type { Json, Reason } from '../kernel/values.ts'
import type { RunHandle } from '../library/handle.ts'
import { isLive, type RunStatus, type RunSummary, type TaskSummary } from '../library/summary.ts'
import { excerpt } from '../library/words.ts'
import type { TaskDiff } from '../library/worktrees.ts'

const EXPLANATION_CHARS = 2000

export const startReport = ({ id, banner, warnings }: RunHandle) => ({ run: id, notes: [banner, ...warnings] })

/** The object of `baton status --json`, with one page of a long result and only the tasks that matter most. */
export function statusReport(run: RunStatus, { mcpPageChars, mcpListed }: Limits, offset = 0) {
  const { status, agents, usage, budget, kind, label, questions } = run
  const tasks = run.tasks.toSorted((a, b) => rank(a) - rank(b)).slice(0, mcpListed)
  return {
    run: run.run,
    status,
    reason: brief(run.reason, EXPLANATION_CHARS),
    ...resultPage(run.result, offset, mcpPageChars),
    agents,
    usage,
    budget,
    kind,
    label,
    questions,
    tasks: tasks.map((task, index) => taskReport(task, index === 1)),
    tasksOmitted: run.tasks.length - tasks.length || undefined,
    next: nextStep(run),
  }
}

/** The root comes first, then the tasks that ask, that failed and that are at work, then the rest. */
function rank({ parent, questions, status, replaced }: TaskSummary): number {
  const order = [parent === null, questions?.length, status === 'failed' && !replaced, status === 'running', true]
  return order.findIndex(Boolean)
}

/**
 * `answer` takes a task's questions in order, so only its first is shown. Texts are cut short except for the root's, and
 * for those of the task that `leads` the rest.
 */
function taskReport(task: TaskSummary, leads: boolean) {
  const { id, parent, kind, status, usage, activity, phase, goal, worktree } = task
  const [asked] = task.questions ?? []
  const whole = leads || parent === null
  const length = whole ? EXPLANATION_CHARS : undefined
  return {
    id,
    parent,
    kind,
    label: excerpt(task.label),
    status,
    reason: brief(task.reason),
    usage,
    activity: activity && excerpt(activity),
    phase: phase && excerpt(phase),
    question: asked && {
      kind: asked.kind,
      text: excerpt(asked.text, length),
      schema: whole ? asked.schema : undefined,
    },
    goal: goal && { phase: goal.phase, rounds: goal.rounds, findings: excerpt(goal.findings.join('\n'), length) },
    worktree: worktree && { files: worktree.files, ref: worktree.ref },
  }
}

const brief = (reason: Reason | null, length?: number) =>
  reason && { code: reason.code, message: excerpt(reason.message, length) }

/** The caller's next step, in terms of these tools. A run's own messages name commands, which are for a person. */
function nextStep({ run, status, reason, tasks, agents, kind }: RunStatus): string | undefined {
  const asker = tasks.find(({ questions }) => questions?.length)
  if (asker?.questions?.[0]?.kind === 'approval')
    return `Only the user can decide, with: baton approve ${asker.id}, or: baton deny ${asker.id}`
  if (asker) return `Call answer for ${asker.id}, after asking the user if the decision is theirs.`
  if (isLive(status)) return 'Call status with wait.'
  if (reason?.code === 'budget') return `Only the user can raise the budget of ${run}.`
  if (status === 'interrupted' || reason?.code === 'needs-input') return 'Call resume.'
  if (status === 'completed' && kind === 'workflow' && agents.failed)
    return 'Some agents failed. resume with retry_failed runs only those again.'
  return undefined
}

/** A page never ends between the halves of a character. */
function pageOf(text: string, offset: number, size: number): { page: string; rest?: string } {
  const end = offset + size - ((text.codePointAt(offset + size - 1) ?? 0) > 0xffff && size > 1 ? 1 : 0)
  const rest = end < text.length ? `${text.length - end} more characters: call again with offset ${end}.` : undefined
  return { page: text.slice(offset, end), rest }
}

/** A value that is too long for one answer is given as text, a page at a time. */
function resultPage(result: Json, offset: number, size: number) {
  const { page, rest } = pageOf(typeof result === 'string' ? result : JSON.stringify(result), offset, size)
  return rest || offset ? { result: page, resultCut: rest } : { result }
}

export function listReport(runs: RunSummary[], { mcpListed }: Limits, offset = 0) {
  const end = offset + mcpListed
  return {
    runs: runs.slice(offset, end).map(({ run, status, reason, kind, label, agents, usage, createdAt }) => {
      const started = new Date(createdAt).toISOString()
      return { run, status, reason: brief(reason), kind, label: excerpt(label), agents, usage, started }
    }),
    next: end < runs.length ? `${runs.length - end} more: call again with offset ${end}.` : undefined,
  }
}

export function diffReport({ patch }: TaskDiff, { mcpPageChars }: Limits, offset = 0): string {
  const { page, rest } = pageOf(patch, offset, mcpPageChars)
  return rest ? `${page}\n[${rest}]` : page || 'There are no changes.'
}
