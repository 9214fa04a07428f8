import type { Task } from '../kernel/task.ts'
import type { ModelMessage, ToolSpec } from '../models/types.ts'

/** A conversation as a model saw it. A fork repeats it byte for byte, so that the provider's cache holds. */
export interface History {
  system: string
  tools: ToolSpec[]
  messages: ModelMessage[]
}

/** An agent's task. Its model, effort, folder and sandbox are in its scope, and its prompt is its first message. */
export interface AgentSpec {
  provider: string
  /** For a provider with models of its own. */
  model?: string
  /** The name of its definition. */
  type?: string
  /** Added to its system prompt, or for a fork put in its first message. */
  persona?: string
  /** The only tools that it may call. Without a list it gets every tool that is offered to it. */
  tools?: string[]
  withoutTools?: string[]
  /** Steps in one turn, if fewer than the run allows. */
  maxSteps?: number
  /** Leaves the project's instructions out of its system prompt, since whoever it judges can write them. */
  guides?: false
  fork?: History
  /** It works in a git worktree of its own; with `apply`, its changes are merged back when it completes. */
  worktree?: { apply: boolean }
}

export type AgentTask = Task<AgentSpec>

/** What a workflow's agents and a goal's helpers get. */
export const BASE_TOOLS = ['read', 'write', 'edit', 'grep', 'glob', 'bash']
