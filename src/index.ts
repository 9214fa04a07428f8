export { z } from 'zod'
export type {} from './agent/events.ts'
export type { Capabilities, Provider, Turn } from './agent/provider.ts'
export { defineTool, type Tool, type ToolContext } from './agent/tool.ts'
export type { Worktree } from './agent/worktree-fact.ts'
export type {
  Schedule,
  ScheduledWork,
  ScheduleOptions,
  Worker,
  WorkerInfo,
  WorkerOptions,
} from './cluster/types.ts'
export type { GoalFact, GoalResult } from './goals/facts.ts'
export { BatonError, type ErrorCode } from './kernel/errors.ts'
export type { Event, LiveEvent, Question } from './kernel/events.ts'
export type { RunEvent } from './kernel/observers.ts'
export type { Store } from './kernel/store.ts'
export type { Json, JsonSchema, Outcome, Reason, Status, Usage } from './kernel/values.ts'
export { type Baton, createBaton } from './library/baton.ts'
export type { BatonOptions } from './library/context.ts'
export type { Diagnosis, Finding } from './library/doctor.ts'
export type { GoalOptions } from './library/goals.ts'
export type { Guest } from './library/guest.ts'
export type { RunHandle } from './library/handle.ts'
export type { RunOptions } from './library/plan.ts'
export type { ResumeOptions } from './library/resume.ts'
export type { AgentType, AgentTypes, TrustReport } from './library/setup.ts'
export type { RunStatus, RunSummary, TaskSummary } from './library/summary.ts'
export { type Entry, transcriptOf } from './library/transcript.ts'
export type { RalphOptions, WorkflowOptions } from './library/workflows.ts'
export type { Applied, Collected, TaskDiff } from './library/worktrees.ts'
export type { DryRun } from './workflows/dry-run.ts'
export type { SavedWorkflow, ScriptSource } from './workflows/script/find.ts'
