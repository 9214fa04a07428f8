import type { Message } from '../kernel/events.ts'
import type { Kind } from '../kernel/kind.ts'
import { wakes } from '../kernel/task-state.ts'
import { completed, failed, type Outcome } from '../kernel/values.ts'
import { expectsMore, forNextStep, hear, instructs } from './inbox.ts'
import { type AgentRequest, prepareAgent } from './prepare.ts'
import type { Turn } from './provider.ts'
import { mismatch } from './schema.ts'
import type { Services } from './services.ts'
import type { AgentSpec, AgentTask } from './spec.ts'
import { lastWords } from './transcript.ts'
import { type OpenTurn, Turns } from './turns.ts'

const INTERRUPTED = { code: 'interrupted', message: 'Its turn was interrupted.' }

/** An agent takes turns until it has answered, its children have ended and it has heard how. */
export function agentKind(services: Services): Kind<AgentSpec, AgentRequest> {
  return {
    inbox: 'notices',
    prepare: (request, parent) => prepareAgent(services, request, parent),

    async run(task) {
      const turns = task.follow(new Turns(task.log))
      const chatting = () => task.record.parent === null && task.run.presence.chatting
      const hasMail = () => task.inbox.some(wakes)
      const isDone = () =>
        !chatting() &&
        (turns.answer ? turns.answer.status === 'failed' || !expectsMore(task) : !hasMail() && !expectsMore(task))

      for (let resumed = true; ; resumed = false) {
        if (turns.current) await takeTurn(task, services, turns, turns.current, resumed)
        if (!isDone() && !hasMail()) task.show(expectsMore(task) ? 'its children' : 'a message', true)
        await task.when(() => isDone() || hasMail())
        if (isDone()) return checked(turns)
        await task.takeSlot()
        const messages = forNextTurn(task)
        if (!messages.some(instructs)) await limitWakeUps(task, turns)
        hear(task, services.workspace, messages)
      }
    },

    async finish(task, outcome) {
      const value = outcome.status === 'completed' ? outcome.value : (outcome.value ?? lastWords(task.log))
      const ending = { ...outcome, value } as Outcome
      return task.scope.tree ? (await import('./isolation.ts')).leaveTree(task, services, ending) : ending
    },
  }
}

/**
 * One input at a time, a person's first, with all the news that has gathered. Nothing overtakes the prompt that the agent
 * was started with, whose caller takes the first ending for its answer. A goal's round, which has a key, may be overtaken.
 */
function forNextTurn(task: AgentTask): Message[] {
  const inputs = task.inbox.filter(({ delivery }) => delivery === 'turn')
  const input = inputs.find(({ n, key, source }) => (n === 1 && !key) || source.from === 'person') ?? inputs[0]
  return [...forNextStep(task), ...(input ? [input] : [])].sort((a, b) => a.n - b.n)
}

async function takeTurn(task: AgentTask, services: Services, turns: Turns, turn: OpenTurn, resumed: boolean) {
  const outcome = await answerTo(turn, { task, services, schema: turns.schema, resumed })
  if (outcome.status !== 'completed') task.attempt.check()
  const delegated = task.children.some(({ openedSeq }) => openedSeq > turn.seq) || undefined
  task.write({ type: 'agent.answer', outcome, delegated })
}

async function answerTo(
  { messages, prompt, interrupted }: OpenTurn,
  turn: Omit<Turn, 'place' | 'messages' | 'prompt'>,
): Promise<Outcome> {
  const { task, services } = turn
  if (interrupted) return { status: 'cancelled', reason: INTERRUPTED }
  // Before anything else is awaited, so that on resume it is in the queue ahead of agents that have not begun.
  await task.takeSlot()
  const provider = await services.provider(task.spec.provider)
  if (!provider.capabilities.followUps && task.log.some(({ type }) => type === 'agent.answer'))
    return failed('unsupported', `Agents on ${provider.name} take no second message. Start a new agent.`)
  if (task.scope.tree) await (await import('./isolation.ts')).enterTree(task, services)
  return provider.turn({ ...turn, messages, prompt, place: services.workspace.at(task.scope) })
}

/** No provider is trusted to have kept to the schema. */
async function checked({ answer = completed(null), schema }: Turns): Promise<Outcome> {
  const wrong = schema && answer.status === 'completed' && (await mismatch(schema, answer.value))
  return wrong
    ? failed('schema', `The result does not have the form that was asked for: ${wrong}`, answer.value)
    : answer
}

async function limitWakeUps(task: AgentTask, { wakeUps }: Turns): Promise<void> {
  if (wakeUps < task.run.settings.limits.wakeUpsWithoutPerson) return
  task.write({ type: 'agent.limit' })
  await task.pause({
    code: 'no-progress',
    message: `${task.id} was woken ${wakeUps} times in a row, and each time started more background work. To go on: baton resume ${task.run.id}`,
  })
}
