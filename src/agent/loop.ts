import type { Outcome, Reason } from '../kernel/values.ts'
import type { Model, ModelRequest } from '../models/types.ts'
import { oncePerObject } from '../util/once.ts'
import { runCalls } from './calls.ts'
import { compact } from './compaction.ts'
import { conclude } from './conclude.ts'
import { forNextStep, hear } from './inbox.ts'
import { REPLY_EMPTY } from './prompts.ts'
import type { Provider, Turn } from './provider.ts'
import type { AgentTask } from './spec.ts'
import { systemPrompt } from './system-prompt.ts'
import { toolsetOf } from './toolset.ts'
import { Transcript } from './transcript.ts'

/** Baton's own loop. */
export const builtin: Provider = {
  name: 'builtin',
  capabilities: { schema: true, toolFilter: true, persona: true, fork: true, followUps: true, depth: true },
  check: async ({ models }, model) => void (await models.get(model)),
  async billing({ models }, model) {
    const { name, priced, contextWindow } = await models.get(model)
    return { payer: name, priced, contextWindow }
  },
  turn,
}

/** Each pass does whatever the transcript says is next, so a resumed turn and a new one are the same code. */
async function turn({ task, services, place, schema }: Turn): Promise<Outcome> {
  const transcript = transcriptOf(task)
  const model = await services.models.get(task.scope.model)
  const { allowed, shown: tools } = await toolsetOf(task, services, schema)
  const system = systemPrompt(task, services, place)
  const history = () => ({ system, tools, messages: transcript.settled })

  for (;;) {
    await runCalls(transcript.pending, allowed, { task, services, place, signal: task.signal, history })
    const outcome = await conclude(task, transcript.turn, schema)
    if (outcome) return outcome

    await task.takeSlot()
    hear(task, services.workspace, forNextStep(task))
    const reason = await takeStep(task, transcript, model, { system, tools, effort: task.scope.effort })
    if (reason) return { status: 'failed', reason }
  }
}

/** Gets the model's next reply into the transcript, making room for it if need be. Gives the reason if it fails. */
async function takeStep(
  task: AgentTask,
  transcript: Transcript,
  model: Model,
  request: Omit<ModelRequest, 'messages'>,
): Promise<Reason | undefined> {
  const fullAt = (model.contextWindow * task.run.settings.limits.compactAtPercent) / 100
  const isFull = transcript.tokens >= fullAt && !transcript.turn.compacted
  let reason = isFull ? await compact(task, transcript, model, model.contextWindow) : undefined

  // These failures can be mended by changing the history. Each is mended once.
  const mendable = new Set(['context-length', 'stale-reasoning', 'empty-reply'])
  while (!reason) {
    task.show('thinking')
    const result = await model.generate({ ...request, messages: transcript.messages }, task)
    if ('reply' in result) return void task.write({ type: 'agent.reply', ...result.reply })
    if (!mendable.delete(result.failure.code)) return result.failure
    if (result.failure.code === 'stale-reasoning') task.write({ type: 'agent.forgot' })
    else if (result.failure.code === 'empty-reply') task.write({ type: 'agent.nudge', text: REPLY_EMPTY })
    else reason = await compact(task, transcript, model, transcript.tokens)
  }
  return reason
}

const transcriptOf = oncePerObject((task: AgentTask) => task.follow(new Transcript(task.log, task.spec.fork?.messages)))
