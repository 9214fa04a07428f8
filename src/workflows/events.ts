import type { Task } from '../kernel/task.ts'
import type { Json } from '../kernel/values.ts'
import type { Budget, Code } from './vm/protocol.ts'

export interface WorkflowSpec {
  script: Code
  args?: Json
}

export type WorkflowTask = Task<WorkflowSpec>

/** What a person's `resume` asks of a workflow, as the data of a message. */
export type Order = { script?: Code; phases?: string[]; retryFailed?: boolean }

/** How a call ended. */
export interface Result {
  value?: Json
  /** The call throws this. */
  error?: string
  /** `--retry-failed` makes the call again. */
  failed?: true
  /** The `timeoutMs` that it failed under. */
  timeoutMs?: number
  /** Where it changed files: in the workspace, or only in a worktree of its own. */
  changed?: 'workspace' | 'worktree'
  /** The change may have been a neighbour's. */
  unsure?: true
  /** The task that did it. */
  child?: string
}

declare module '../kernel/events.ts' {
  interface EventTypes {
    /** The script starts from its first line with nothing delivered: as the task starts, and after each order. */
    'workflow.pass': { script?: Code; retryFailed?: boolean; budget: Budget }
    /** A new result was delivered. `id` and `lastChange` are the call's. */
    'workflow.answer': Result & { call: number; id: string; lastChange?: number; budget: Budget }
    /** The answer at this position in the log was delivered again. */
    'workflow.reuse': { call: number; answer: number; budget: Budget }
    /** The call with this id paused the run. */
    'workflow.paused': { id: string }
    /** This many of the pass's `log` and `phase` calls have been passed on. */
    'workflow.told': { count: number }
    /** The intent to run a script's command. */
    'command.begun': Record<never, never>
  }

  interface Facts {
    /** The phases that a workflow's `meta` announces. */
    phases?: string[]
    /** How many of a workflow's agents, commands and goals were reused after the last order, and how many ran. */
    calls?: { reused: number; ran: number }
    /** Under a workflow: whether the task has changed files in the workflow's folder. */
    changedFiles?: boolean | 'maybe'
  }
}
