// What the tools that act on other tasks have in common.

import { LONGEST_TIMER_MS } from '../kernel/limits.ts'
import type { Task } from '../kernel/task.ts'
import type { Ending } from '../kernel/task-state.ts'
import { oncePerObject } from '../util/once.ts'
import { queue } from '../util/queue.ts'
import { describeEnding, textOf } from './inbox.ts'
import type { ToolContext, ToolOutput } from './tool.ts'

const lineOf = oncePerObject((_task: Task) => queue())

/**
 * A reply's calls wait side by side, but take effect one by one: ids follow the order of the calls, and a call may
 * name the task that the call before it starts. To keep its place, a tool calls this before it awaits anything.
 */
export function inOrder<T>(task: Task, act: () => T | Promise<T>): Promise<T> {
  return lineOf(task)(() => {
    task.attempt.check()
    return act()
  })
}

/** Nothing if the time passes first. What was waited for goes on. */
export function within<T>(ms: number, waiting: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS), undefined)
    waiting.then(resolve, reject).then(() => clearTimeout(timer))
  })
}

/** Gives an ending as a call's result. It takes the place of the notice, in the commit that holds the result. */
export function endingAsResult({ task, services }: ToolContext, id: string, ending: Ending): ToolOutput {
  const output = services.workspace.preview(textOf(ending.outcome.value))
  return {
    text: describeEnding(id, task.own(id, 'descendant').label, ending.outcome, output),
    sized: true,
    delivered: () => task.collect(id, ending),
  }
}
