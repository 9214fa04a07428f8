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
  /** A person gave the budget in dollars for this run, so no agent may work at an unknown price. */
  needsPrice?: true
  concurrency: number
  maxAgents: number
  maxDepth: number
  maxSteps: number
  limits: Limits
  /** Present from when the run is queued for workers until a person resumes it on their own machine. */
  cluster?: Departure
}

/** How a run's files left for the workers. What has become of them since is in its root's log. */
export interface Departure {
  /** The pack in the database that holds `refs`. */
  pack: string
  /** Commits by name. `base` is the workspace as it was. */
  refs: { base: string; [name: string]: string }
  /** The ignore rules that held in the workspace and are not in its files. */
  ignores: string
  /** The `seq` of the run's last event before it left. */
  after: number
  /** The workers that cannot run it, and why the last of them cannot. Absent once one has taken it. */
  declined?: { by: string[]; message: string }
  /** How many workers it had lost when it was last declined, which ends the job that counts them. */
  lost?: number
}
