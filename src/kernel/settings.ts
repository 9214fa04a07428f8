import type { Limits } from './limits.ts'
import type { SandboxMode } from './scope.ts'

/** What a run stores so that `resume` needs only its id. It never holds a key. */
export interface Settings {
  /** The workspace, as an absolute path with links resolved. */
  cwd: string
  /** `provider/id`. Absent when only vendors work, or when nothing will call a model. */
  model?: string
  /** `--model` as it was typed. A vendor keeps its own default unless a person named one for this run. */
  modelFlag?: string
  baseUrl?: string
  contextWindow?: number
  /** Who runs the agents: a provider's name, `acp:COMMAND` or a definition's name. */
  agent: string
  /** The ceiling for everything under the run. */
  sandbox: SandboxMode
  network: boolean
  /** What happens to a request for approval while nobody is attached. */
  approvals: 'refuse' | 'wait'
  /** A command that prepares each new worktree or worker checkout. */
  setup?: string
  /** Totals for the whole tree; null is no limit. */
  budgetTokens: number | null
  budgetUsd: number | null
  budgetTimeMs: number | null
  concurrency: number
  maxAgents: number
  maxDepth: number
  maxSteps: number
  limits: Limits
}
