// The worker: one conversation, which gets each round as a message.
import { textOf } from '../agent/inbox.ts'
import { spawnAgent } from '../agent/prepare.ts'
import type { Services } from '../agent/services.ts'
import type { Event, Letter, Message } from '../kernel/events.ts'
import type { Ending, TaskRecord } from '../kernel/task-state.ts'
import { hasEnded, type Outcome } from '../kernel/values.ts'
import { filesOf } from './files.ts'
import { strategistPrompt } from './prompts/strategist.ts'
import { roundPrompt } from './prompts/worker.ts'
import { whereOriginalsAre } from './protect.ts'
import { latest, record } from './record.ts'
import { consultIfPossible, prepareRole } from './roles.ts'
import type { GoalTask } from './spec.ts'
import type { Goal } from './state.ts'
import { halt, stopFor } from './stops.ts'

/** A worker that fails with one of these codes has not broken down: its round simply ends. */
const RAN_OUT = ['step-limit', 'output-limit']

export const workerOf = (task: GoalTask, { round }: Goal): TaskRecord | undefined => round && task.child(round.worker)

const broke = (outcome: Outcome) => outcome.status === 'failed' && !RAN_OUT.includes(outcome.reason.code)

/** The messages that an agent has heard, from a position in its log on. */
export const heardIn = (log: readonly Event[], from = 0): Message[] =>
  log.slice(from).flatMap((event) => (event.type === 'heard' ? event.messages.map((n) => log[n] as Message) : []))

/** The revision of the last round that a worker has heard of. */
export function roundHeard(log: readonly Event[]): number | undefined {
  const revision = heardIn(log).findLast(({ source }) => source.from === 'goal')?.data
  return typeof revision === 'number' ? revision : undefined
}

/** How each of the worker's stretches of work ended, oldest first. */
export async function outcomesOf(task: GoalTask, goal: Goal): Promise<Outcome[]> {
  const worker = workerOf(task, goal)
  return (worker ? await task.read(worker.id) : []).flatMap((event) => (event.type === 'ended' ? [event.outcome] : []))
}

export async function beginRound(task: GoalTask, services: Services, goal: Goal): Promise<void> {
  const { limits } = services.settings
  const stop = stopFor(goal, limits)
  if (stop) return halt(task, stop)

  let { advice } = goal
  if (advice === undefined && goal.counts.rejections >= limits.goalRejectionsBeforeStrategist) {
    task.show('the strategist', true)
    const files = await filesOf(task, services)
    const prompt = async () => strategistPrompt(task, goal, await files.work(await files.snapshot()))
    advice = textOf(await consultIfPossible(task, services, 'strategist', prompt))
  }
  const worker = goal.round && (await canGoOn(task, goal)) ? goal.round.worker : `worker-${goal.revision}`
  const instead = await wentUnheard(task, goal)
  const { rounds, lastRound } = record(task, { type: 'round', worker, advice, instead })
  task.say(`Round ${rounds} of at most ${lastRound}.`)
}

/** Only a person can end a round before its worker has heard of it: by an edit, or by cancelling the worker. */
async function wentUnheard(task: GoalTask, goal: Goal): Promise<boolean> {
  if (!goal.round || goal.orderedAt < goal.round.revision) return false
  const worker = workerOf(task, goal)
  return !worker || (hasEnded(worker.status) && roundHeard(await task.read(worker.id)) !== goal.round.revision)
}

/** A worker is replaced only if a person cancelled it, or if its conversation has been refused twice running. */
async function canGoOn(task: GoalTask, goal: Goal): Promise<boolean> {
  const worker = workerOf(task, goal)
  if (worker?.status !== 'failed') return worker?.stoppedBy !== 'person'
  const last = (await outcomesOf(task, goal)).slice(-2)
  return last.length < 2 || !last.every(broke)
}

export async function work(task: GoalTask, services: Services, goal: Goal): Promise<void> {
  const { round } = goal
  if (!round) throw new Error('No round has begun.')
  const known = task.child(round.worker)
  const text = roundPrompt(task, goal, { isFirst: !known, originals: whereOriginalsAre(task, services) })
  // The letter's key makes it safe to send again, and its data is the revision that a claim carries.
  const letter: Letter = { text, delivery: 'turn', key: `round@${round.revision}`, data: round.revision }
  const worker = known?.id ?? (await hire(task, services, round.worker, letter))
  keepInMemory(task, worker)
  // In one tick, so that the worker reads what a person said and then the round, and answers both at once.
  await Promise.all([forwardMail(task, worker), listens(task, worker) && task.send(worker, letter, 'goal')])
  await passOnInterruption(task, worker)

  task.show(`round ${goal.rounds}`, true)
  const { outcome } = await attend(task, worker)
  if (outcome.status === 'cancelled' && outcome.reason.code === 'user')
    halt(task, { code: 'user', what: 'A person cancelled the worker. A resume starts a fresh one.', abandon: true })
  else if (outcome.status === 'failed' && broke(outcome))
    halt(task, { code: 'infra', what: `The worker (${worker}) broke down: ${outcome.reason.message}`, abandon: true })
  else record(task, { type: 'worked' })
}

async function hire(task: GoalTask, services: Services, key: string, letter: Letter): Promise<string> {
  const agent = await prepareRole(services, 'worker', { prompt: letter.text, fork: task.spec.fork }, task)
  return spawnAgent(task, key, { ...agent, input: { ...letter, ...agent.input } }, { voice: 'goal' })
}

const kept = new WeakMap<GoalTask, string>()

/** A task that ends leaves memory. The worker ends with each round, and its log would be read back for the next. */
function keepInMemory(task: GoalTask, worker: string): void {
  if (kept.get(task) === worker) return
  kept.set(task, worker)
  task.run.tree.use(worker, () => task.attempt.until(new Promise(() => {}))).catch(() => {})
}

function listens({ run }: GoalTask, worker: string): boolean {
  const { status, stoppedBy } = run.tree.get(worker)
  return status !== 'stopping' && stoppedBy !== 'person'
}

/** Mail waits in the goal's inbox until a round is open, so that nothing moves the worker while it is being judged. */
async function forwardMail(task: GoalTask, worker: string): Promise<void> {
  const mail = listens(task, worker) ? task.inbox : []
  await Promise.all(mail.map((message) => task.forward(worker, message)))
  task.hear(mail)
}

/** Waits until the worker, and all that it started, has nothing left to do. */
async function attend(task: GoalTask, worker: string): Promise<Ending> {
  const hasMail = () => task.inbox.length > 0 && listens(task, worker)
  for (;;) {
    const ending = await Promise.race([task.wait(worker), task.when(hasMail)])
    if (ending && !hasMail()) return ending
    await forwardMail(task, worker)
  }
}

/** Ends the worker's turn if the goal was interrupted during it. An interruption restarts the driver, so it comes here. */
async function passOnInterruption(task: GoalTask, worker: string): Promise<void> {
  const interruption = latest(task, 'interrupted')
  if (!interruption || interruption.seq < task.run.tree.get(worker).openedSeq) return
  const passedOn = (await task.read(worker)).some(({ type, seq }) => type === 'interrupted' && seq > interruption.seq)
  if (!passedOn) await task.stop(worker, { turnOnly: true })
}
