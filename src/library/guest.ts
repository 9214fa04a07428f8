// Runs for a caller that is a model and not a person. It sees the runs of one workspace, and steers only those that it
// started, within the flags that a person gave. It has no way to pass a flag or to approve a command.

import { randomBytes } from 'node:crypto'
import path from 'node:path'
import type { Flags } from '../config/flags.ts'
import { narrowing } from '../config/layers.ts'
import { BatonError } from '../kernel/errors.ts'
import type { RunRecord } from '../kernel/run-state.ts'
import type { Settings } from '../kernel/settings.ts'
import { addUsage, type Json, NO_USAGE, tokensOf } from '../kernel/values.ts'
import { queue } from '../util/queue.ts'
import { readArgs } from '../workflows/args.ts'
import type { ScriptSource } from '../workflows/script/find.ts'
import type { Context } from './context.ts'
import { controls } from './controls.ts'
import { findRun, findTask, list, runOf, status } from './inspect.ts'
import { planRun } from './plan.ts'
import type { ResumeOptions } from './resume.ts'
import { runMethods, startRun } from './runs.ts'
import { isLive, type RunSummary, summariseRun } from './summary.ts'
import { worktreeMethods } from './worktrees.ts'

export { SCRIPT_GUIDE } from '../workflows/guide.ts'

/** The id is the mark of a guest's run, so that a later session knows its own and a person can tell them apart. */
const PREFIX = 'mcp-'

const DAY_MS = 86_400_000

export type Guest = Awaited<ReturnType<typeof guestOf>>

export async function guestOf(context: Context, flags: Flags) {
  const ceiling = async () => (await planRun(context, flags)).settings
  const { cwd, limits } = await ceiling()
  const control = controls(context)
  const isHere = (folder: string) => path.join(folder, path.sep).startsWith(path.join(cwd, path.sep))
  const denied = (message: string) => new BatonError('denied', message)

  async function visible(task: string) {
    const found = await findRun(await context.store(), runOf(task))
    if (isHere(found.record.settings.cwd)) return found
    throw denied(`${runOf(task)} belongs to another workspace than ${cwd}.`)
  }

  async function own(task: string) {
    const found = await visible(task)
    if (task.startsWith(PREFIX)) return found
    throw denied(`A person started ${runOf(task)}, so only a person can steer it, with the baton command.`)
  }

  /** Refuses whatever would put to work what a person has stopped, or has since allowed more than the ceiling. */
  async function steerable(task: string) {
    const found = await own(task)
    const wider = narrowing(allowance(await ceiling()), allowance(found.record.settings)).passedOver
    if (wider.length)
      throw denied(`${runOf(task)} is allowed more than you are (${wider.join(', ')}), so only a person can steer it.`)
    const { status, reason } = await findTask(context, task)
    if (status === 'cancelled' && reason?.code === 'user')
      throw denied(`${task} was cancelled, and only a person can restart it. Start a new run instead.`)
    return found
  }

  const runsHere = async () => (await list(context)).filter((run) => run.cwd && isHere(run.cwd))

  /** Puts one run to work at a time, so that calls which come together see each other's. */
  const inTurn = queue()
  const admit = <T>(putToWork: () => Promise<T>): Promise<T> =>
    inTurn(async () => {
      const runs = (await runsHere()).filter(({ run }) => run.startsWith(PREFIX))
      const excess = excessOf(runs, await ceiling())
      if (excess) throw denied(excess)
      return putToWork()
    })

  const begin = (kind: string, request: unknown) =>
    admit(() =>
      startRun(context, kind, request, { ...flags, id: PREFIX + randomBytes(4).toString('hex'), detach: true }),
    )

  return {
    limits,
    run: (prompt: string) => begin('agent', { prompt }),
    /** With no `folder` in the request, a script's path is held to the run's permissions. */
    workflow: (source: ScriptSource, args?: Json) =>
      begin('workflow', { source, args: typeof args === 'string' ? readArgs(args) : args }),
    goal: (objective: string, checks?: string[]) => begin('goal', { objective, checks }),

    list: runsHere,
    status: (run: string) => visible(run).then(() => status(context, run)),
    summary: (run: string) => visible(run).then(({ record, owned }) => summariseRun(record, owned)),
    diff: (task: string, stat?: boolean) => visible(task).then(() => worktreeMethods(context).diff(task, { stat })),

    send: (task: string, text: string) => steerable(task).then(() => control.send(task, text)),
    answer: (task: string, value: Json) => steerable(task).then(() => control.answer(task, value)),
    cancel: (task: string) => own(task).then(() => control.cancel(task)),
    async resume(run: string, order: Pick<ResumeOptions, 'script' | 'retryFailed'>): Promise<void> {
      const { record, owned } = await steerable(run)
      if (needsPerson(record)) throw denied(`Only a person can resume ${run}. ${record.pause?.message}`)
      if (!owned) await admit(() => runMethods(context).resume(run, { ...order, detach: true }))
      else if (order.script || order.retryFailed)
        throw new BatonError('owned', `${run} is still at work. Wait until it has ended or stopped.`)
    },
  }
}

/** Why no more runs may be put to work. Each has a whole budget, so a caller could otherwise spend without end. */
function excessOf(runs: RunSummary[], { budgetUsd, budgetTokens, limits }: Settings): string | undefined {
  const live = runs.filter(({ status }) => isLive(status)).map(({ run }) => run)
  if (live.length >= limits.mcpLiveRuns)
    return `No more runs can work at once (limits.mcpLiveRuns). Wait for one of these, or cancel it: ${live.join(', ')}. One workflow can direct many agents.`
  const recent = runs.filter(({ updatedAt }) => Date.now() - updatedAt < DAY_MS)
  const spent = recent.map(({ usage }) => usage).reduce(addUsage, NO_USAGE)
  const spentOf = (budget: string, flag: string) =>
    `The runs of the last 24 hours have together spent this server's budget of ${budget}. Only the user can go on: with the baton command, or by giving this server a higher ${flag}.`
  if (budgetUsd !== null && (spent.costUsd ?? 0) >= budgetUsd) return spentOf(`$${budgetUsd}`, '--budget-usd')
  if (budgetTokens !== null && tokensOf(spent) >= budgetTokens)
    return spentOf(`${budgetTokens} tokens`, '--budget-tokens')
  return undefined
}

const needsPerson = ({ pause, unfinished }: RunRecord): boolean =>
  unfinished > 0 && (pause?.code === 'user' || pause?.code === 'budget')

/** The settings that say how much a run may do, as a config would give them. */
function allowance(settings: Settings) {
  const { sandbox, network, budgetTokens, budgetUsd, budgetTimeMs: budgetTime } = settings
  const { concurrency, maxAgents, maxDepth, maxSteps } = settings
  return { sandbox, network, budgetTokens, budgetUsd, budgetTime, concurrency, maxAgents, maxDepth, maxSteps }
}
