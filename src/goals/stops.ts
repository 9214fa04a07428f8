// When a goal stops by itself, what it says, and how it waits to go on.
import type { Limits } from '../kernel/limits.ts'
import type { Run } from '../kernel/run.ts'
import type { Pause, PauseCode } from '../kernel/values.ts'
import { record } from './record.ts'
import type { GoalTask } from './spec.ts'
import { findingsOf, type Goal } from './state.ts'

const FINDINGS_SHOWN = 5

export interface Stop {
  code: PauseCode
  what: string
  /** The round is over. Otherwise its phase goes on after a resume. */
  abandon?: boolean
}

/** Why no further round may begin, if that is so. */
export function stopFor(goal: Goal, limits: Limits): Stop | undefined {
  const { rejections, idle } = goal.counts
  const blocker = goal.claim?.kind === 'blocked' ? [`The worker says that it is blocked: ${goal.claim.summary}`] : []
  const open = [...blocker, ...findingsOf(goal)].slice(0, FINDINGS_SHOWN).map((finding) => `\n- ${finding}`)
  const stop = (code: PauseCode, what: string) => ({
    code,
    what: open.length ? `${what} Still open:${open.join('')}\n` : what,
  })
  if (rejections >= limits.goalRejections)
    return stop('back-off', `${rejections} of the worker's claims were rejected.`)
  if (idle >= limits.goalIdleRounds)
    return stop('no-progress', `${idle} rounds in a row changed neither the workspace nor the findings.`)
  if (goal.rounds >= goal.lastRound)
    return stop('round-limit', `The goal is not met after round ${goal.rounds}, its last.`)
  return undefined
}

/** A chat's goal pauses alone, since the person is there to go on. Any other pauses its run. */
const isInChat = (run: Run, goal: string) => run.presence.chatting && run.tree.get(goal).parent === run.id

const IN_CHAT = '/goal resume'
const inShell = (run: Run) => `baton resume ${run.id}`

export function pauseOf(run: Run, goal: string, code: PauseCode, what: string): Pause {
  const needsAdvice = code === 'no-progress' || code === 'back-off' || code === 'blocked'
  const advice = needsAdvice && !isInChat(run, goal) ? `To advise the worker first: baton send ${goal} "TEXT"\n` : ''
  const goOn = `To go on: ${isInChat(run, goal) ? IN_CHAT : inShell(run)}`
  return { code, message: `${what.trimEnd()}${advice || what.includes('\n') ? '\n' : ' '}${advice}${goOn}` }
}

export function halt(task: GoalTask, { code, what, abandon }: Stop): void {
  record(task, { type: 'halted', reason: pauseOf(task.run, task.id, code, what), abandon })
}

/**
 * Returns only if the goal is not paused, or a resume of its run lifts the pause. In a chat the goal waits here until a
 * person's order restarts the driver, or the chat ends. Otherwise it pauses the run.
 */
export async function stayPaused(task: GoalTask, { pause, revision }: Goal, runResumed: boolean): Promise<void> {
  const { run } = task
  if (!pause) return
  if (isInChat(run, task.id)) {
    task.show('/goal resume', true)
    if (pause.code !== 'user') task.say(pause.message, 'warning')
    await task.report({
      text: `The goal is paused. ${pause.message}`,
      delivery: 'quiet',
      key: `${task.id}@${revision}`,
    })
    await untilChatEnds(task)
  } else if (runResumed) return void record(task, { type: 'resume' })
  const message = pause.message.endsWith(IN_CHAT)
    ? pause.message.slice(0, -IN_CHAT.length) + inShell(run)
    : pause.message
  // Not `now`, so that the replies that the rest of the run has in flight are awaited and kept.
  run.pause({ ...pause, message }, { now: false })
  task.attempt.check()
}

async function untilChatEnds({ run, attempt }: GoalTask): Promise<void> {
  let unwatch = () => {}
  const ended = new Promise<void>((resolve) => {
    const look = () => run.presence.chatting || resolve()
    unwatch = run.tree.watch(run.id, look)
    look()
  })
  await attempt.until(ended).finally(unwatch)
}
