/** A run's settings where no flag and no config says otherwise. */
export const DEFAULTS = {
  agent: 'builtin',
  sandbox: 'workspace-write',
  network: false,
  approvals: 'refuse',
  budgetTokens: null,
  budgetUsd: 50,
  budgetTimeMs: null,
  concurrency: 16,
  maxAgents: 1000,
  maxDepth: 3,
  maxSteps: 500,
} as const
