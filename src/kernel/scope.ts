/** From the narrowest to the widest. */
export const SANDBOX_MODES = ['read-only', 'workspace-write', 'full-access'] as const
export type SandboxMode = (typeof SANDBOX_MODES)[number]

export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh'] as const
export type Effort = (typeof EFFORTS)[number]

/** What a task takes from its parent unless it is given its own. It holds no absolute path, so it can change machine. */
export interface Scope {
  /** A restriction below the run's ceiling. */
  sandbox?: SandboxMode
  /** The name of the private folder, such as a worktree, that stands in for the workspace. */
  tree?: string
  /** The working folder, relative to the workspace or the tree. */
  cwd?: string
  model?: string
  effort?: Effort
}

export function narrowest(ceiling: SandboxMode, restriction: SandboxMode | undefined): SandboxMode {
  return restriction && SANDBOX_MODES.indexOf(restriction) < SANDBOX_MODES.indexOf(ceiling) ? restriction : ceiling
}

/** A child's scope. Whatever it asks for, its sandbox is no wider than its parent's. */
export function inherit(parent: Scope, own: Scope = {}): Scope {
  return {
    sandbox: parent.sandbox ? narrowest(parent.sandbox, own.sandbox) : own.sandbox,
    tree: own.tree ?? parent.tree,
    cwd: own.cwd ?? parent.cwd,
    model: own.model ?? parent.model,
    effort: own.effort ?? parent.effort,
  }
}
