import { BatonError } from '../kernel/errors.ts'
import type { Run } from '../kernel/run.ts'
import { hasEnded } from '../kernel/values.ts'
import { underRoot } from './child.ts'
import type { Context } from './context.ts'
import { controls } from './controls.ts'
import type { RunHandle } from './handle.ts'
import { status } from './inspect.ts'
import type { RunOptions } from './plan.ts'
import { startRun } from './runs.ts'
import type { TaskSummary } from './summary.ts'

export { spendByRole } from '../goals/facts.ts'

export interface GoalOptions {
  /** Commands that must exit with 0. Baton runs them itself. */
  checks?: string[]
  /** Globs of files that must stay as they are. One that starts with `!` makes an exception. */
  protect?: string[]
  /** By default 3. */
  verifiers?: number | string
  /** Whether a planner writes criteria and a checklist first. By default it does. */
  plan?: boolean
  /** By default 50. */
  maxRounds?: number | string
}

export function goalMethods(context: Context) {
  return {
    /** Works in one conversation until the checks pass and the verifiers agree. */
    async goal(objective: string, options: GoalOptions & RunOptions = {}): Promise<RunHandle> {
      const { checks, protect, verifiers, plan, maxRounds, ...rest } = options
      const request = { objective, checks, protect, verifiers, plan, maxRounds }
      return startRun(context, 'goal', request, rest)
    },
    /** The goal of a chat, or of any run that this process is working on, with a person's authority over it. */
    goalOf: (run: string) => goalControls(context, run),
  }
}

function goalControls(context: Context, id: string) {
  const orders = () => import('../goals/orders.ts')

  async function show(): Promise<TaskSummary | undefined> {
    const { tasks } = await status(context, id)
    const goals = tasks.filter((task) => task.kind === 'goal' && (task.id === id || task.parent === id))
    return goals.find((goal) => !hasEnded(goal.status)) ?? goals.at(-1)
  }

  async function current(): Promise<string> {
    const goal = await show()
    if (goal && !hasEnded(goal.status)) return goal.id
    throw new BatonError('not-found', 'There is no goal under way. Set one first.')
  }

  async function steer(order: (run: Run, goal: string) => Promise<unknown>): Promise<void> {
    const goal = await current()
    const run = context.live.get(id)?.run
    if (!run) throw new BatonError('invalid', `This process is not working on ${id}. Resume it first.`)
    await order(run, goal)
    await run.commit()
  }

  return {
    /** Gives the goal's task. Its worker carries on from the conversation so far. */
    set: (objective: string, options: GoalOptions & Pick<RunOptions, 'budgetTokens'> = {}): Promise<string> =>
      underRoot(context, id, async (root, key) =>
        (await import('../goals/prepare.ts')).setGoal(root, key, { ...options, objective }),
      ),
    /** The goal that is under way, or else the last. */
    show,
    /** The new objective is planned afresh. With a `revision`, it is refused if the goal has changed since. */
    edit: (objective: string, revision?: number) =>
      steer(async (run, goal) => (await orders()).editGoal(run, goal, objective, revision)),
    pause: () => steer(async (run, goal) => (await orders()).pauseGoal(run, goal)),
    resume: () => steer(async (run, goal) => (await orders()).resumeGoal(run, goal)),
    /** Cancels the goal. Its changes to files stay. */
    clear: async () => controls(context).cancel(await current()),
  }
}
