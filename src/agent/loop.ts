import { completed, failed, type JsonSchema, type Outcome } from '../kernel/values.ts'
import { runCalls } from './calls.ts'
import { compact } from './compaction.ts'
import { expectsMore, forNextStep, hear } from './inbox.ts'
import type { Progress } from './progress.ts'
import { OUTPUT_CUT, RESULT_MISSING } from './prompts.ts'
import type { Provider, Turn } from './provider.ts'
import type { AgentTask } from './spec.ts'
import { systemPrompt } from './system-prompt.ts'
import { submitted } from './tools/submit-result.ts'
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
  const { compactAtPercent } = services.settings.limits

  for (;;) {
    await runCalls(transcript.pending, allowed, { task, services, place, signal: task.signal, history })
    const outcome = await conclude(task, transcript.turn, schema)
    if (outcome) return outcome

    await task.takeSlot()
    hear(task, services.workspace, forNextStep(task))
    const full = transcript.tokens >= (model.contextWindow * compactAtPercent) / 100 && !transcript.turn.compacted
    let reason = full ? await compact(task, transcript, model, model.contextWindow) : undefined

    for (const mended = new Set<string>(); !reason; ) {
      task.show('thinking')
      const request = { system, tools, messages: transcript.messages, effort: task.scope.effort }
      const result = await model.generate(request, task)
      if ('reply' in result) {
        task.write({ type: 'agent.reply', ...result.reply })
        break
      }
      const { code } = result.failure
      if (mended.has(code)) reason = result.failure
      else if (code === 'stale-reasoning') task.write({ type: 'agent.forgot' })
      else
        reason = code === 'context-length' ? await compact(task, transcript, model, transcript.tokens) : result.failure
      mended.add(code)
    }
    if (reason) return { status: 'failed', reason }
  }
}

/** The turn's outcome if it is over. If it is not, whatever the model needs to be told has been written. */
export async function conclude(task: AgentTask, turn: Progress, schema?: JsonSchema): Promise<Outcome | undefined> {
  const { maxSteps, limits } = task.run.settings
  if (schema && turn.submission) return completed(submitted(schema, turn.submission))
  if (turn.stopped === 'finished' && (!schema || expectsMore(task))) return completed(turn.text)

  const missing = turn.stopped === 'finished'
  if (schema && turn.misses + (missing ? 1 : 0) > limits.schemaCorrections) {
    const error = missing ? 'it did not call submit_result.' : turn.lastError
    return failed(
      'schema',
      `It gave no valid result after ${limits.schemaCorrections} corrections. Last error: ${error}`,
    )
  }
  if (missing) task.write({ type: 'agent.nudge', text: RESULT_MISSING, correction: true })
  if (turn.stopped === 'truncated') {
    task.write({ type: 'agent.nudge', text: OUTPUT_CUT })
    return outOf(task, 'output-limit', 'It ran out of output tokens in the middle of a reply.')
  }
  const most = Math.min(maxSteps, task.spec.maxSteps ?? maxSteps)
  return turn.steps < most
    ? undefined
    : outOf(task, 'step-limit', `It took ${most} steps without finishing (--max-steps).`)
}

/** Running out is never a success. A child fails, and its parent decides; for the root that is left to a person. */
function outOf(task: AgentTask, code: string, message: string): Outcome | Promise<never> {
  if (task.record.parent !== null) return failed(code, message)
  task.write({ type: 'agent.limit' })
  return task.pause({ code: 'round-limit', message: `${message} To go on: baton resume ${task.run.id}` })
}

const transcripts = new WeakMap<AgentTask, Transcript>()

function transcriptOf(task: AgentTask): Transcript {
  const transcript = transcripts.get(task) ?? task.follow(new Transcript(task.log, task.spec.fork?.messages))
  transcripts.set(task, transcript)
  return transcript
}
