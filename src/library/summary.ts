import type { Facts, Question } from '../kernel/events.ts'
import type { RunRecord, Tally } from '../kernel/run-state.ts'
import type { Crowd, Crowded } from '../kernel/store.ts'
import { hasEnded, type Json, type Reason, type Status, type Usage } from '../kernel/values.ts'

/** On one machine a queued run is taken at once, so after this long its process has died. */
const OWNER_START_MS = 30_000

/** A run, as `--json` prints it. */
export interface RunSummary {
  run: string
  status: Status
  reason: Reason | null
  /** The agent's last text, the script's value, or a goal's `{ summary, rounds, verified }`. */
  result: Json
  agents: Tally
  usage: Usage
  /** The root task's. */
  kind: string
  label: string
  cwd: string
  model: string | null
  agent: string
  /** Its files are with the workers, and `diff` and `apply` bring them home. */
  cluster?: true
  budget: { tokens: number | null; usd: number | null; timeMs: number | null }
  /** How many questions and approvals wait for a person. */
  questions: number
  /** Milliseconds since the epoch. */
  createdAt: number
  updatedAt: number
  /** How long it has had an owner at work, up to `updatedAt`. */
  liveMs: number
  /** Its last event's. */
  seq: number
}

export interface TaskSummary extends Facts {
  id: string
  parent: string | null
  kind: string
  label: string
  status: Status
  reason: Reason | null
  /** Its own, without its children's. */
  usage: Usage
  /** What it is doing or, if its status is `waiting`, what it waits for. */
  activity?: string
  questions?: Question[]
  /** Its parent does not wait for it. */
  service?: true
  /** A later attempt took its place. */
  replaced?: true
  createdAt: number
  startedAt?: number
  endedAt?: number
  /** In a condensed status: the tasks that this one stands for, itself included. */
  crowd?: Crowd
}

export interface RunStatus extends RunSummary {
  tasks: TaskSummary[]
  /** It has ended on a worker, with changes to its checkout that this machine has not applied. */
  unapplied?: true
}

/** Whether a process is working on it, or is about to. */
export const isLive = (status: Status): boolean => status === 'running' || status === 'waiting' || status === 'stopping'

/** Whether a run waits for a process to take it. One that has an owner is `waiting` only while it has a question open. */
export const isUnclaimed = ({ status, reason, questions }: RunSummary): boolean =>
  status === 'waiting' && (!questions || reason !== null)

export function summariseRun(record: RunRecord, owned: boolean): RunSummary {
  const { id, settings, usage, kind, label, questions, createdAt, updatedAt, liveMs } = record
  const { status, reason } = standing(record, owned)
  return {
    run: id,
    status,
    reason,
    result: record.unfinished ? null : (record.outcome?.value ?? null),
    agents: { total: 0, completed: 0, failed: 0, ...record.tallies.agent },
    usage,
    kind,
    label,
    cwd: settings.cwd,
    model: settings.model ?? null,
    agent: settings.agent,
    cluster: settings.cluster && true,
    budget: { tokens: settings.budgetTokens, usd: settings.budgetUsd, timeMs: settings.budgetTimeMs },
    questions,
    createdAt,
    updatedAt,
    liveMs,
    seq: record.seq,
  }
}

function standing(record: RunRecord, owned: boolean): { status: Status; reason: Reason | null } {
  const { id, outcome, state } = record
  const goOn = `To go on: baton resume ${id}`
  if (outcome && !record.unfinished)
    return { status: outcome.status, reason: 'reason' in outcome ? outcome.reason : null }
  const awaited = owned || record.settings.cluster || Date.now() - record.updatedAt < OWNER_START_MS
  const declined = record.settings.cluster?.declined
  if (state === 'queued' && awaited)
    return { status: 'waiting', reason: declined ? { code: 'no-worker', message: declined.message } : null }
  if (state === 'closed')
    return { status: 'paused', reason: record.pause ?? { code: 'user', message: `It has a new message. ${goOn}` } }
  if (!owned && record.settings.cluster)
    return {
      status: 'waiting',
      reason: { code: 'owner-died', message: 'Its worker died, and another will take over.' },
    }
  if (!owned) return { status: 'interrupted', reason: { code: 'owner-died', message: `Its process died. ${goOn}` } }
  return { status: record.stopping ? 'stopping' : record.questions ? 'waiting' : 'running', reason: null }
}

export function summariseTask(record: Crowded, run: RunSummary): TaskSummary {
  const { id, parent, kind, label, usage, activity, questions, replaced, createdAt, startedAt, endedAt } = record
  const halted = !hasEnded(record.status) && !isLive(run.status)
  const needsWorker = parent === null && !hasEnded(record.status) && run.cluster && isUnclaimed(run)
  const status =
    halted || needsWorker ? run.status : record.status === 'running' && activity?.waiting ? 'waiting' : record.status
  const reason = (halted && parent === null ? run.reason : record.reason) ?? null
  const doing = isLive(status) ? (activity?.text ?? (status === 'waiting' ? 'a slot' : undefined)) : undefined
  return {
    id,
    parent,
    kind,
    label,
    status,
    reason,
    usage,
    activity: needsWorker ? 'a worker' : doing,
    questions,
    service: record.service,
    replaced,
    createdAt,
    startedAt,
    endedAt,
    crowd: record.crowd,
    ...record.facts,
  }
}

export function statusOf(record: RunRecord, tasks: Iterable<Crowded>, owned: boolean): RunStatus {
  const run = summariseRun(record, owned)
  return { ...run, tasks: Array.from(tasks, (task) => summariseTask(task, run)) }
}
